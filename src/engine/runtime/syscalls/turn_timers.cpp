#include "engine/runtime/syscalls/turn_timers.h"

#include "engine/runtime/schedule/timers.h"
#include "engine/runtime/schedule/virtual_clock.h"
#include "engine/runtime/schedule/virtual_ids.h"
#include "engine/runtime/syscalls/timer_calls.h"
#include "engine/runtime/turns/due_timers.h"
#include "engine/runtime/turns/turns.h"

namespace whittle::engine {
namespace {

// Only the holder of the turn runs, so a timer stays where it is once it has been found.

struct Setting {
  int64_t delay = 0;
  int64_t interval = 0;
};

Setting setting_of(const VirtualTimer& timer) {
  return {timer.is_armed ? std::max<int64_t>(timer.deadline - time_on_clock_of(timer), 1) : 0, timer.interval};
}

/// Returns the old setting.
Setting replace(Thread& thread, VirtualTimer& timer, Setting setting) {
  constexpr int64_t longest = INT64_MAX / 4;
  charge_virtual_time(thread);
  const Setting old = setting_of(timer);
  arm(timer, time_on_clock_of(timer), std::min(setting.delay, longest), std::min(setting.interval, longest));
  timer.unread_expiries = 0;
  if (timer.shared_place != 0 && timer.is_armed) HeldTurn(thread)->tasks.remind_all_of_timer(timer.deadline);
  set_off_due_timers(thread, false);
  return old;
}

/// A clock of CPU time gets the virtual ID of its task, so that any thread can read it.
int with_named_task(const Thread& thread, int clock) {
  constexpr int by_scheduler = 2;
  constexpr int of_a_thread = 4;
  if (clock == CLOCK_PROCESS_CPUTIME_ID) clock = ~0 << 3 | by_scheduler;
  if (clock == CLOCK_THREAD_CPUTIME_ID) clock = ~0 << 3 | by_scheduler | of_a_thread;
  if (!is_clock_of_task(clock) || is_virtual_id(task_of_clock(clock))) return clock;
  const int own = (clock & of_a_thread) != 0 ? thread.identity.virtual_tid : thread.process().identity.virtual_pid;
  return ~own << 3 | (clock & 7);
}

/// Null for one that the run did not make.
VirtualTimer* precise_timer_of(Call& call) {
  if (call.description.takes[0] == Argument::fd) {
    OpenFile* const file = LockedFiles(call.thread.files)->known(call.integer(0));
    return file != nullptr && file->kind == OpenFile::Kind::timer ? &timer_behind(*file) : nullptr;
  }
  std::map<int, VirtualTimer>& timers = call.process().timers.posix;
  const auto timer = timers.find(call.integer(0));
  return timer == timers.end() ? nullptr : &timer->second;
}

long write_precise(Address place, Setting setting) {
  return write_program(place, itimerspec{to_timespec(setting.interval), to_timespec(setting.delay)});
}

bool is_valid(const timespec& time) { return time.tv_sec >= 0 && as_word(time.tv_nsec) < nanoseconds_per_second; }
bool is_valid(const timeval& time) { return time.tv_sec >= 0 && as_word(time.tv_usec) < 1'000'000; }

}  // namespace

long set_alarm_in_turn(Call& call) {
  const int64_t delay = static_cast<uint32_t>(call[0]) * nanoseconds_per_second;
  const int64_t left = replace(call.thread, call.process().timers.alarm, {delay}).delay;
  // The kernel gives the nearest second, but never 0 for an alarm that is running.
  return left == 0 ? 0 : std::max<int64_t>((left + (nanoseconds_per_second / 2)) / nanoseconds_per_second, 1);
}

long use_interval_timer_in_turn(Call& call) {
  const auto which = static_cast<uint32_t>(call[0]);
  if (which > ITIMER_PROF) return -EINVAL;
  ProcessTimers& timers = call.process().timers;
  VirtualTimer& timer = which == ITIMER_REAL ? timers.alarm : timers.on_cpu_time[which - ITIMER_VIRTUAL];
  if (which != ITIMER_REAL) timer.clock = with_named_task(call.thread, CLOCK_PROCESS_CPUTIME_ID);
  // 0 would mean that the timer has gone off, so a part of a microsecond counts as one.
  const auto shown = [](Setting setting) {
    return itimerval{to_timeval(setting.interval), to_timeval(setting.delay + 999)};
  };
  if (call.number == SYS_getitimer) return write_program(call.address(1), shown(setting_of(timer)));

  const std::optional<itimerval> given = call[1] == 0 ? itimerval{} : read_program<itimerval>(call.address(1));
  if (!given) return -EFAULT;
  if (!is_valid(given->it_value) || !is_valid(given->it_interval)) return -EINVAL;
  const int64_t delay = to_nanoseconds(given->it_value);
  const Setting old = replace(call.thread, timer, {delay, delay == 0 ? 0 : to_nanoseconds(given->it_interval)});
  return write_program_if_wanted(call.address(2), shown(old));
}

// The kernel's timer only sends the signal, which one on CPU time could not do at once.
long create_posix_timer_in_turn(Call& call) {
  const int clock = with_named_task(call.thread, call.integer(0));
  if (is_clock_of_task(clock)) call[0] = CLOCK_MONOTONIC;
  const long result = create_posix_timer(call);
  if (result == 0) call.process().timers.posix[read_program<int>(call.address(2)).value_or(0)].clock = clock;
  return result;
}

long delete_posix_timer(Call& call) {
  const long result = call.run();
  if (result == 0) call.process().timers.posix.erase(call.integer(0));
  return result;
}

long set_precise_timer_in_turn(Call& call) {
  VirtualTimer* const timer = precise_timer_of(call);
  const std::optional<itimerspec> given = read_program<itimerspec>(call.address(2));
  if (timer == nullptr || !given || !is_valid(given->it_value) || !is_valid(given->it_interval))
    return set_precise_timer(call);
  // This checks the flags, and makes a descriptor forget that it has gone off.
  const itimerspec idle{};
  if (const long error = kernel(call.number, call[0], call[1], &idle, nullptr); error != 0) return error;

  Setting setting{to_nanoseconds(given->it_value), to_nanoseconds(given->it_interval)};
  if ((call[1] & TIMER_ABSTIME) != 0 && setting.delay != 0) {
    charge_virtual_time(call.thread);
    const int64_t origin = is_clock_of_task(timer->clock) ? 0 : clock_origin(timer->clock);
    setting.delay -= origin + time_on_clock_of(*timer);
    if (setting.delay == 0) setting.delay = -1;
  }
  const Setting old = replace(call.thread, *timer, setting);
  return call[3] == 0 ? 0 : write_precise(call.address(3), old);
}

long get_precise_timer_in_turn(Call& call) {
  const VirtualTimer* const timer = precise_timer_of(call);
  return timer == nullptr ? get_precise_timer(call) : write_precise(call.address(1), setting_of(*timer));
}

}  // namespace whittle::engine
