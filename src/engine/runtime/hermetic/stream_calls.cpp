// The command's standard streams answer as pipes do, whatever they are.

#include <sys/ioctl.h>
#include <sys/stat.h>

#include "engine/runtime/hermetic/hermetic_calls.h"
#include "engine/runtime/hermetic/virtual_time.h"
#include "engine/runtime/memory/program_memory.h"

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
  return call.process().hermetic.role(call[argument]) == raw::DescriptorRole::standard_stream;
}
bool has_no_path(Call& call) { return read_program<char>(call[1]).value_or('\0') == '\0'; }

}  // namespace

Answer stream_call(Call& call) {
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
    case SYS_fcntl: {
      if (call.integer(1) != F_GETFL) return std::nullopt;
      const long flags = perform(call);
      return failed(flags) ? flags : O_RDWR | (flags & O_NONBLOCK);
    }
    default:
      return std::nullopt;
  }
}

}  // namespace whittle::engine
