#include "engine/runtime/lifecycle/exit.h"

#include <sys/prctl.h>

#include "engine/runtime/schedule/virtual_clock.h"
#include "engine/runtime/signals/host_signals.h"
#include "engine/runtime/system/routines.h"
#include "engine/runtime/system/settings.h"
#include "engine/runtime/tasks/stopping.h"
#include "engine/runtime/turns/futex_words.h"
#include "engine/runtime/turns/seats.h"

namespace whittle::engine {
namespace {

/// At most 15 bytes. Nothing where it cannot be read.
std::optional<std::string> name_in_kernel(const Thread& thread) {
  std::array<char, 16> name{};
  if (&thread == &this_thread()) {
    kernel(SYS_prctl, PR_GET_NAME, name.data());
    return name.data();
  }
  const std::string path = text("/proc/self/task/", thread.identity.tid, "/comm");
  const long file = kernel(SYS_open, path.c_str(), O_RDONLY | O_CLOEXEC);
  const long size_with_newline = kernel(SYS_read, file, name.data(), name.size());
  kernel(SYS_close, file);
  if (size_with_newline <= 0) return std::nullopt;
  return std::string(name.data(), size_with_newline - 1);
}

/// A thread can be renamed in several ways, so its name is not followed but read at the end.
void settle_thread(Thread& thread) {
  thread.meter.settle_call_paths();
  if (settings().hermetic) charge_virtual_time(thread);
  const std::optional<std::string> name = name_in_kernel(thread);
  if (!name || thread.identity.name.starts_with(*name)) return;
  const LockedSpace space;
  thread.identity.name = *name;
  space->announce_thread(thread);
}

void report_rewritten_files(Space& space) {
  space.guards.lift(all_memory);  // This looks at the pages of generated code.
  for (const Mapping& mapping : space.memory.picture().within(Address::null, layout::user_end)) {
    report_if_rewritten(mapping);
  }
}

/// For the thread that ends its process. The space lives on only if another process shares it.
void leave_space(Thread& thread) {
  const LockedSpace space;
  if (thread.identity.removed_by_parent) return;
  if (space->tasks.has_one_process()) {
    space->log.space_header().state = protocol::SpaceHeader::finished;
    // The launcher sees its own child end, and would only be woken twice.
    if (kernel(SYS_getppid) != header().launcher_pid) ring_doorbell();
    return;
  }
  // The others' execs may yet fail, so the space is not finished.
  if (space->tasks.are_all_settled()) space->log.space_header().state = protocol::SpaceHeader::leaving;
  // The stopped threads keep their banks, since their slots are there and they still look at those now and then.
  for (Thread* other : space->tasks.threads_of(thread.process())) {
    if (other != &thread) space->tasks.remove(*other);
  }
  thread.meter.vacate();
  space->remove_thread(thread);
}

/// Under turns, the kernel does not know who waits for a futex.
void release_futexes_of_process(Thread& thread) {
  if (!settings().takes_turns()) return;
  const std::vector<Thread*> threads = LockedSpace()->tasks.threads_of(thread.process());
  for (const Thread* each : threads) release_futexes(thread, *each);
}

/// For the thread that ends its process, once that is settled.
void leave_run(Thread& thread) {
  block_all_signals();
  leave_space(thread);
  if (settings().takes_turns()) leave_as_process(thread);
}

enum class ThreadEnd : uint8_t { must_wait, removed, is_last };

/// A thread must not leave the list while another, which is stopping the process, may be going through it.
ThreadEnd try_to_remove(Thread& thread) {
  const LockedSpace space;
  if (thread.attention.has(Attention::must_stop)) return ThreadEnd::must_wait;
  if (space->tasks.is_alone_in_process(thread)) {
    report_rewritten_files(*space);
    thread.process().identity.is_settled = true;
    return ThreadEnd::is_last;
  }
  thread.meter.vacate();
  space->remove_thread(thread);
  return ThreadEnd::removed;
}

}  // namespace

void settle_process(Thread& thread) {
  stop_others(thread);
  const std::vector<Thread*> threads = LockedSpace()->tasks.threads_of(thread.process());
  for (Thread* each : threads) settle_thread(*each);
  report_rewritten_files(*LockedSpace());
  thread.process().identity.is_settled = true;
}

void exit_thread(Thread& thread, long status) {
  settle_thread(thread);
  if (settings().takes_turns()) release_futexes(thread, thread);
  block_all_signals();
  ThreadEnd end = ThreadEnd::must_wait;
  while (end == ThreadEnd::must_wait) {
    wait_while_stopped(thread);
    end = try_to_remove(thread);
  }
  if (end == ThreadEnd::is_last) {
    leave_run(thread);
  } else if (settings().takes_turns()) {
    leave_as_thread(thread);
  }
  whittle_exit_thread(status, SYS_exit, &thread.attention.gone);
}

void exit_process(Thread& thread, long status) {
  release_futexes_of_process(thread);
  settle_process(thread);
  leave_run(thread);
  whittle_exit_thread(status, SYS_exit_group, &thread.attention.gone);
}

void die_of_signal(Thread& thread, int signal) {
  release_futexes_of_process(thread);
  settle_process(thread);
  const int pid = thread.process().identity.pid;
  leave_run(thread);
  raise_fatally(pid, thread.identity.tid, signal);
  whittle_exit_thread(128 + signal, SYS_exit_group, &thread.attention.gone);
}

}  // namespace whittle::engine
