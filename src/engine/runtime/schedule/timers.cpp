#include "engine/runtime/schedule/timers.h"

#include <poll.h>

#include "engine/runtime/schedule/virtual_clock.h"
#include "engine/runtime/system/settings.h"
#include "engine/runtime/tasks/space.h"

namespace whittle::engine {

void arm(VirtualTimer& timer, int64_t now, int64_t delay, int64_t interval) {
  timer.is_armed = delay != 0;
  timer.deadline = now + delay;
  timer.interval = interval;
}

void went_off(VirtualTimer& timer, int64_t times) {
  if (!timer.is_armed || settings().takes_turns()) return;
  timer.deadline += timer.interval * times;
  advance_virtual_time_to(timer.deadline - timer.interval);
}

int64_t time_left(const VirtualTimer& timer, int64_t now) {
  if (now < timer.deadline) return timer.deadline - now;
  return timer.interval == 0 ? 1 : timer.interval - ((now - timer.deadline) % timer.interval);
}

void note_timer_signal(Thread& thread, const siginfo_t& info) {
  const LockedSpace space;
  ProcessTimers& timers = thread.process().timers;
  if (info.si_code == SI_KERNEL && info.si_signo == SIGALRM) went_off(timers.alarm, 1);
  if (info.si_code != SI_TIMER) return;
  const auto timer = timers.posix.find(info.si_timerid);
  if (timer != timers.posix.end()) went_off(timer->second, 1 + info.si_overrun);
}

void note_ready_timers(Thread& thread) {
  const LockedFiles files(thread.files);
  for (const int descriptor : files->timers()) {
    const VirtualTimer& timer = files->known(descriptor)->timer;
    pollfd watched{descriptor, POLLIN};
    if (timer.is_armed && kernel(SYS_poll, &watched, 1, 0) == 1) advance_virtual_time_to(timer.deadline);
  }
}

}  // namespace whittle::engine
