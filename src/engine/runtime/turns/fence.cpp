#include "engine/runtime/turns/fence.h"

#include <poll.h>
#include <sys/wait.h>

#include "engine/runtime/schedule/virtual_ids.h"
#include "engine/runtime/turns/locked_turns.h"

namespace whittle::engine {
namespace {

constexpr int64_t between_looks = 20'000;

/// A tracer may keep a task from ending or stopping, so this gives up after a few seconds.
template <typename Condition>
void wait_until(Condition is_done) {
  constexpr int quick_looks = 4;
  constexpr int most_looks = 50'000;
  for (int looks = 0; looks < most_looks && !is_done(); ++looks) {
    if (looks < quick_looks) {
      kernel(SYS_sched_yield);
    } else {
      nap(between_looks);
    }
  }
}

void wait_for_end_of_process(int process) {
  pollfd end{static_cast<int>(kernel(SYS_pidfd_open, process, 0)), POLLIN};
  if (end.fd < 0) return wait_until([&] { return is_dead(state_in_kernel(process)); });
  constexpr int most_milliseconds = 60'000;  // Writing a core dump takes long.
  while (kernel(SYS_poll, &end, 1, most_milliseconds) == -EINTR) continue;
  kernel(SYS_close, end.fd);
}

}  // namespace

void wait_at(Fence fence) {
  if (fence.kind == Fence::Kind::thread_ends) {
    // A first thread stays as a zombie until all the others have ended.
    const bool is_first = fence.real_thread == fence.real_process;
    return wait_until([&] {
      return is_first ? is_dead(state_in_kernel(fence.real_thread))
                      : kernel(SYS_tgkill, fence.real_process, fence.real_thread, 0) == -ESRCH;
    });
  }
  if (fence.kind == Fence::Kind::process_ends) {
    wait_for_end_of_process(fence.real_process);
  } else {
    wait_until([&] {
      const char state = state_in_kernel(fence.real_process);
      return is_stopped(state) || is_dead(state);
    });
    // A process tells its parent only after it has stopped.
    nap(100 * between_looks);
  }
  // The kernel sends SIGCHLD under the lock of its list of tasks, which this call takes too.
  siginfo_t info;
  kernel(SYS_waitid, P_ALL, 0, &info, WEXITED | WNOHANG | WNOWAIT, nullptr);
}

void wait_for_doomed(const Thread& thread) {
  for (;;) {
    const std::span tasks = shared_turns().tasks.all();
    const auto doomed = std::ranges::find(tasks, Task::State::doomed, &Task::state);
    if (doomed == tasks.end()) return;
    const int process = real_id(doomed->process);
    wait_until([&] { return is_dead(state_in_kernel(process)); });
    // A change of user makes the kernel forget the request, and so the task may live after all.
    if (!is_dead(state_in_kernel(process))) {
      doomed->state = Task::State::away;
      continue;
    }
    wait_at({Fence::Kind::process_ends, process});
    LockedTurns(thread).remove_process(doomed->process);
  }
}

}  // namespace whittle::engine
