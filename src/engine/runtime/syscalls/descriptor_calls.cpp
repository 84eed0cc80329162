#include "engine/runtime/syscalls/descriptor_calls.h"

#include <linux/close_range.h>
#include <linux/kcmp.h>
#include <linux/sockios.h>
#include <sys/ioctl.h>

#include <algorithm>
#include <climits>

#include "engine/runtime/arena/run_state.h"
#include "engine/runtime/syscalls/id_calls.h"
#include "engine/runtime/syscalls/range_calls.h"
#include "engine/runtime/syscalls/stream_calls.h"

namespace whittle::engine {
namespace {

void move_own_descriptor(Thread& thread, int descriptor) {
  // Closing the arena's descriptor takes away this process's signs of life, so none of its threads may need them then.
  const SharedLockGuard queries(run_state->query_lock);
  const SharedLockGuard file_times(run_state->file_times_lock);
  LockedFiles(thread.files)->move_own(descriptor);
  LockedSpace()->running_file.renew();
}

/// `close_range`, in up to three pieces that leave out the runtime's own descriptors.
long close_around(const OwnDescriptors& own, uint32_t first, uint32_t last, int flags) {
  const auto [lower, upper] = std::minmax({static_cast<uint32_t>(own.arena), static_cast<uint32_t>(own.runtime)});
  for (const uint32_t kept : {lower, upper}) {
    if (kept < first || kept > last) continue;
    const long result = kept > first ? kernel(SYS_close_range, first, kept - 1, flags) : 0;
    if (failed(result)) return result;
    first = kept + 1;
  }
  return first <= last ? kernel(SYS_close_range, first, last, flags) : 0;
}

/// SIOCGSTAMP and SIOCGSTAMPNS, whose newer forms differ only in their direction and size.
bool asks_when_packet_came(const Call& call) {
  const auto request = static_cast<uint16_t>(call.integer(1));
  return request == SIOCGSTAMP_OLD || request == SIOCGSTAMPNS_OLD;
}

/// All processes of a run share the runtime's two open files, though each may have them under other numbers.
bool is_runtimes_file(const Thread& thread, int task, int descriptor) {
  const auto is_same = [&](int own) {
    return kernel(SYS_kcmp, thread.identity.tid, task, KCMP_FILE, own, descriptor) == 0;
  };
  return is_same(thread.files.own().arena) || is_same(thread.files.own().runtime);
}

}  // namespace

int task_behind(const Thread& thread, int descriptor) {
  constexpr int own_thread = -10000;
  constexpr int own_process = -10001;
  if (descriptor == own_thread || descriptor == own_process) return thread.identity.tid;
  const long file = kernel(SYS_open, text("/proc/thread-self/fdinfo/", descriptor).c_str(), O_RDONLY | O_CLOEXEC);
  const std::string content = read_to_end(file);
  kernel(SYS_close, file);
  for (std::string_view lines = content; !lines.empty();) {
    std::string_view line = take_line(lines);
    if (take_prefix(line, "Pid:\t")) return static_cast<int>(take_number(line));
  }
  return 0;
}

// The table forgets it first, because afterwards the number may be another thread's.
long close_descriptor(Call& call) {
  LockedFiles(call.thread.files)->forget(call.integer(0), call.integer(0));
  return call.run();
}

long close_descriptors(Call& call) {
  const auto first = static_cast<uint32_t>(call[0]);
  const auto last = static_cast<uint32_t>(call[1]);
  const int flags = call.integer(2);
  if (first > last) return -EINVAL;
  const long result = close_around(call.thread.files.own(), first, last, flags);
  if (failed(result)) return result;
  if ((flags & CLOSE_RANGE_UNSHARE) != 0) call.thread.files.unshare();
  if ((flags & CLOSE_RANGE_CLOEXEC) == 0 && first <= INT_MAX) {
    LockedFiles(call.thread.files)
        ->forget(static_cast<int>(first), static_cast<int>(std::min<uint32_t>(last, INT_MAX)));
  }
  return result;
}

long duplicate(Call& call) {
  const long result = call.run();
  if (!failed(result)) LockedFiles(call.thread.files)->duplicate(call.integer(0), static_cast<int>(result));
  return result;
}

long duplicate_onto(Call& call) {
  if (call.number == SYS_dup3 && static_cast<int>(call.given[0]) == call.integer(1)) return -EINVAL;
  if (call.thread.files.own().contains(call.integer(1))) move_own_descriptor(call.thread, call.integer(1));
  // The descriptor that has just moved may have taken the number of a source that was not open.
  return call.thread.files.own().contains(call.integer(0)) ? -EBADF : duplicate(call);
}

long control_descriptor(Call& call) {
  constexpr int compare_descriptors = 1027;  // F_DUPFD_QUERY
  const int command = call.integer(1);
  if (command == compare_descriptors && call.thread.files.own().contains(call.integer(2))) call[2] = closed_descriptor;
  if (command == F_DUPFD || command == F_DUPFD_CLOEXEC) return duplicate(call);
  if (!settings().hermetic) return call.run();
  const bool is_about_flags = command == F_GETFL || command == F_SETFL;
  return is_about_flags && call.is_standard_stream(0) ? control_stream_flags(call) : control_ids_of_descriptor(call);
}

long control_device(Call& call) {
  if (const std::optional<long> result = control_user_faults(call)) return *result;
  if (!settings().hermetic) return call.run();
  if (asks_when_packet_came(call)) note_unrepeatable_call(call.number);
  return call.is_standard_stream(0) ? control_stream_device(call) : control_ids_of_device(call);
}

long unshare_parts(Call& call) {
  const long result = call.run();
  if (result == 0 && (call[0] & CLONE_FILES) != 0) call.thread.files.unshare();
  return result;
}

long compare_tasks(Call& call) {
  const int kind = call.integer(2);
  const bool first_is_descriptor = kind == KCMP_FILE || kind == KCMP_EPOLL_TFD;
  if (first_is_descriptor && is_runtimes_file(call.thread, call.integer(0), call.integer(3)))
    call[3] = closed_descriptor;
  if (kind == KCMP_FILE && is_runtimes_file(call.thread, call.integer(1), call.integer(4))) call[4] = closed_descriptor;
  return call.run();
}

long copy_descriptor_of_process(Call& call) {
  const int task = task_behind(call.thread, call.integer(0));
  if (is_runtimes_file(call.thread, task, call.integer(1))) call[1] = closed_descriptor;
  return call.run();
}

}  // namespace whittle::engine
