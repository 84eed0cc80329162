#include "engine/runtime/syscalls/stream_calls.h"

#include <linux/magic.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <sys/vfs.h>

#include <climits>

#include "engine/runtime/schedule/virtual_clock.h"
#include "engine/runtime/syscalls/memory_calls.h"

namespace whittle::engine {

// `epoll` refuses a file or /dev/null, which are always ready. So it watches a stand-in that is.
long watch_descriptor(Call& call) {
  const long result = call.run();
  if (result != -EPERM || !call.is_standard_stream(2)) return result;
  const int stand_in = LockedFiles(call.thread.files)->stand_in_for(call.integer(2));
  return kernel(SYS_epoll_ctl, call[0], call[1], stand_in, call[3]);
}

long map_unless_stream(Call& call) {
  return (call[3] & MAP_ANONYMOUS) == 0 && call.is_standard_stream(4) ? -ENODEV : map_memory(call);
}

long describe_stream(Call& call) {
  constexpr mode_t pipe_mode = S_IFIFO | S_IRUSR | S_IWUSR;
  constexpr timespec made_at = to_timespec(virtual_epoch);
  if (const long result = kernel(SYS_fcntl, call[0], F_GETFD); failed(result)) return result;
  const uint64_t inode = as_word(call.integer(0)) + 1;
  if (const auto position = call.description.find(Argument::stat_out)) {
    const struct stat status{.st_dev = 1,
                             .st_ino = inode,
                             .st_nlink = 1,
                             .st_mode = pipe_mode,
                             .st_blksize = page_bytes,
                             .st_atim = made_at,
                             .st_mtim = made_at,
                             .st_ctim = made_at};
    return write_program(call.address(*position), status);
  }
  const struct statx status{.stx_mask = STATX_BASIC_STATS,
                            .stx_blksize = page_bytes,
                            .stx_nlink = 1,
                            .stx_mode = pipe_mode,
                            .stx_ino = inode};
  return write_program(call.address(*call.description.find(Argument::statx_out)), status);
}

long describe_system_of_stream(Call& call) {
  const struct statfs pipes{
      .f_type = PIPEFS_MAGIC, .f_bsize = page_bytes, .f_namelen = NAME_MAX, .f_frsize = page_bytes};
  return write_program(call.address(1), pipes);
}

long control_stream_flags(Call& call) {
  const long flags = kernel(SYS_fcntl, call[0], F_GETFL);
  if (failed(flags)) return flags;
  if (call.integer(1) == F_GETFL) return O_RDWR | (flags & O_NONBLOCK);
  // The program was not shown O_APPEND, so it must not lose that by setting the flags that it saw.
  return kernel(SYS_fcntl, call[0], F_SETFL, call[2] | (flags & O_APPEND));
}

long control_stream_device(Call& call) {
  const int request = call.integer(1);
  const bool works_on_pipes = request == FIONREAD || request == FIONBIO || request == FIOCLEX || request == FIONCLEX;
  return works_on_pipes ? call.run() : -ENOTTY;
}

}  // namespace whittle::engine
