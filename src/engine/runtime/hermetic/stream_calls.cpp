// The command's standard streams answer as pipes do, whatever they are.

#include <sys/ioctl.h>
#include <sys/stat.h>

#include "engine/runtime/hermetic/hermetic_calls.h"
#include "engine/runtime/hermetic/virtual_time.h"
#include "engine/runtime/memory/program_memory.h"
#include "engine/runtime/system/lock.h"

namespace whittle::engine {
namespace {

constexpr mode_t pipe_mode = S_IFIFO | S_IRUSR | S_IWUSR;
constexpr timespec made_at = to_timespec(virtual_epoch);

long describe_pipe(Call& call, Address place) {
  struct stat status{};
  if (const long result = kernel(SYS_fstat, call[0], &status); failed(result)) return result;
  status = {.st_dev = 1,
            .st_ino = call[0] + 1,
            .st_nlink = 1,
            .st_mode = pipe_mode,
            .st_blksize = page_bytes,
            .st_atim = made_at,
            .st_mtim = made_at,
            .st_ctim = made_at};
  if (call.number != SYS_statx) return write_program(place, status);
  const struct statx extended{.stx_mask = STATX_BASIC_STATS,
                              .stx_blksize = page_bytes,
                              .stx_nlink = 1,
                              .stx_mode = pipe_mode,
                              .stx_ino = status.st_ino};
  return write_program(place, extended);
}

bool is_stream(Call& call, size_t argument) {
  return call.process().hermetic.role(call[argument]) == protocol::DescriptorRole::standard_stream;
}
bool has_no_path(Call& call) { return read_program<char>(call[1]).value_or('\0') == '\0'; }

/// `epoll` refuses a file or /dev/null. They are always ready, and so is an event counter that nobody reads.
long watch_stream(Call& call) {
  constexpr int out_of_the_way = 200;
  const long result = perform(call);
  if (result != -EPERM) return result;
  const Holding holding(space_lock);
  const auto [stand_in, is_new] = call.process().hermetic.stand_ins.try_emplace(call.integer(2));
  if (is_new) {
    const long counter = kernel(SYS_eventfd2, 1, O_CLOEXEC);
    stand_in->second = static_cast<int>(kernel(SYS_fcntl, counter, F_DUPFD_CLOEXEC, out_of_the_way));
    kernel(SYS_close, counter);
  }
  return kernel(SYS_epoll_ctl, call[0], call[1], stand_in->second, call[3]);
}

Answer control_stream(Call& call) {
  if (call.integer(1) != F_GETFL && call.integer(1) != F_SETFL) return std::nullopt;
  const long flags = kernel(SYS_fcntl, call[0], F_GETFL);
  if (failed(flags)) return flags;
  if (call.integer(1) == F_GETFL) return O_RDWR | (flags & O_NONBLOCK);
  return kernel(SYS_fcntl, call[0], F_SETFL, call[2] | (flags & O_APPEND));  // Which the program was not shown.
}

}  // namespace

Answer stream_call(Call& call) {
  if (call.number == SYS_epoll_ctl && is_stream(call, 2)) return watch_stream(call);
  if (call.number == SYS_copy_file_range && (is_stream(call, 0) || is_stream(call, 2))) return -EINVAL;
  if (!is_stream(call, 0)) return std::nullopt;
  switch (call.number) {
    case SYS_fstat:
      return describe_pipe(call, call[1]);
    case SYS_newfstatat:
      return has_no_path(call) ? Answer(describe_pipe(call, call[2])) : std::nullopt;
    case SYS_statx:
      return has_no_path(call) ? Answer(describe_pipe(call, call[4])) : std::nullopt;
    case SYS_lseek:
    case SYS_pread64:
    case SYS_pwrite64:
    case SYS_fadvise64:
      return -ESPIPE;
    case SYS_fsync:
    case SYS_fdatasync:
    case SYS_ftruncate:
      return -EINVAL;
    case SYS_getsockname:
    case SYS_getpeername:
    case SYS_getsockopt:
      return -ENOTSOCK;
    case SYS_ioctl: {
      const int request = call.integer(1);
      return request == FIONREAD || request == FIONBIO || request == FIOCLEX || request == FIONCLEX ? std::nullopt
                                                                                                    : Answer(-ENOTTY);
    }
    case SYS_fcntl:
      return control_stream(call);
    default:
      return std::nullopt;
  }
}

}  // namespace whittle::engine
