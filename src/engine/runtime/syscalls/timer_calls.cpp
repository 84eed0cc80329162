#include "engine/runtime/syscalls/timer_calls.h"

#include "engine/runtime/schedule/timers.h"
#include "engine/runtime/schedule/virtual_clock.h"
#include "engine/runtime/schedule/virtual_ids.h"

namespace whittle::engine {
namespace {

long run_and_arm_alarm(Call& call, const itimerval& setting) {
  const long result = call.run();
  if (failed(result)) return result;
  const int64_t now = read_virtual_time(call.thread);
  const LockedSpace space;
  arm(call.process().timers.alarm, now, to_nanoseconds(setting.it_value), to_nanoseconds(setting.it_interval));
  return result;
}

/// For `timer_settime` and `timerfd_settime`. `with_timer` calls its argument with the timer, under the timer's lock.
template <typename WithTimer>
long set_timer(Call& call, WithTimer with_timer) {
  std::optional<itimerspec> setting = read_program<itimerspec>(call.address(2));
  if (!setting) return call.run();
  int64_t delay = to_nanoseconds(setting->it_value);
  // A time on the virtual clock means nothing to the kernel, which is given the delay until then instead.
  if ((call[1] & TIMER_ABSTIME) != 0 && delay > 0) {
    const int64_t now = read_virtual_time(call.thread);
    with_timer(
        [&](const VirtualTimer& timer) { delay = std::max<int64_t>(delay - clock_origin(timer.clock) - now, 1); });
    setting->it_value = to_timespec(delay);
    call[1] = 0;
    call[2] = as_word(&*setting);
  }
  const long result = call.run();
  if (result != 0) return result;
  const int64_t now = read_virtual_time(call.thread);
  with_timer([&](VirtualTimer& timer) { arm(timer, now, delay, to_nanoseconds(setting->it_interval)); });
  return 0;
}

}  // namespace

long set_alarm(Call& call) { return run_and_arm_alarm(call, {.it_value = {static_cast<uint32_t>(call[0]), 0}}); }

long set_interval_timer(Call& call) {
  if (call.integer(0) != ITIMER_REAL) return call.run();
  return run_and_arm_alarm(call, read_program<itimerval>(call.address(1)).value_or(itimerval{}));
}

long create_posix_timer(Call& call) {
  call[0] = real_clock(call.integer(0));
  std::optional<sigevent> event = read_program<sigevent>(call.address(1));
  if (event && (event->sigev_notify & SIGEV_THREAD_ID) != 0) {
    event->_sigev_un._tid = real_id(event->_sigev_un._tid);
    call[1] = as_word(&*event);
  }
  const long result = call.run();
  if (failed(result)) return result;
  const int id = read_program<int>(call.address(2)).value_or(0);
  const LockedSpace space;
  call.process().timers.posix[id] = {.clock = call.integer(0)};
  return result;
}

long set_posix_timer(Call& call) {
  return set_timer(call, [&](auto use) {
    const LockedSpace space;
    std::map<int, VirtualTimer>& timers = call.process().timers.posix;
    if (const auto timer = timers.find(call.integer(0)); timer != timers.end()) use(timer->second);
  });
}

long create_timer_descriptor(Call& call) {
  call.opened = OpenFile{.kind = OpenFile::Kind::timer, .timer = {.clock = call.integer(0)}};
  return call.run();
}

long set_timer_descriptor(Call& call) {
  return set_timer(call, [&](auto use) {
    const LockedFiles files(call.thread.files);
    if (OpenFile* file = files->find(call.integer(0))) use(file->timer);
  });
}

}  // namespace whittle::engine
