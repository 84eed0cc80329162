#include "engine/runtime/syscalls/timer_calls.h"

#include "engine/runtime/schedule/timers.h"
#include "engine/runtime/schedule/virtual_clock.h"
#include "engine/runtime/schedule/virtual_ids.h"

namespace whittle::engine {
namespace {

// Each of these three calls `use` with the timer that the call names, under the timer's lock, if the runtime has one.

void with_interval_timer(Call& call, auto use) {
  const LockedSpace space;
  if (call.number == SYS_alarm || call.integer(0) == ITIMER_REAL) use(call.process().timers.alarm);
}

void with_posix_timer(Call& call, auto use) {
  const LockedSpace space;
  std::map<int, VirtualTimer>& timers = call.process().timers.posix;
  if (const auto timer = timers.find(call.integer(0)); timer != timers.end()) use(timer->second);
}

void with_timer_descriptor(Call& call, auto use) {
  const LockedFiles files(call.thread.files);
  if (OpenFile* file = files->find(call.integer(0))) use(file->timer);
}

void with_timer(Call& call, auto use) {
  if (call.description.takes[0] == Argument::fd) return with_timer_descriptor(call, use);
  const bool is_posix = call.number == SYS_timer_gettime || call.number == SYS_timer_settime;
  return is_posix ? with_posix_timer(call, use) : with_interval_timer(call, use);
}

/// One that is not armed, where the runtime has none.
VirtualTimer timer_of(Call& call) {
  VirtualTimer copy;
  with_timer(call, [&](const VirtualTimer& timer) { copy = timer; });
  return copy;
}

// ---- What is left ----

bool counts_processor_time(int clock) {
  return clock < 0 || clock == CLOCK_PROCESS_CPUTIME_ID || clock == CLOCK_THREAD_CPUTIME_ID;
}

/// `real` is what the kernel says, in nanoseconds. The run warns where the program gets that.
int64_t shown_time_left(const Call& call, const VirtualTimer& timer, int64_t now, int64_t real) {
  if (real == 0) return 0;
  if (timer.is_armed && !counts_processor_time(timer.clock)) return time_left(timer, now);
  note_unrepeatable_call(call.number);
  return real;
}

// 0 would mean that the timer has gone off, so a part of a microsecond counts as one.
void store(timeval& time, int64_t nanoseconds) { time = to_timeval(nanoseconds + 999); }
void store(timespec& time, int64_t nanoseconds) { time = to_timespec(nanoseconds); }

/// The kernel has written a `Setting` of the timer at `place`, unless that is null.
template <typename Setting>
void show_time_left(const Call& call, const VirtualTimer& timer, int64_t now, Address place) {
  edit_program<Setting>(place, [&](Setting& setting) {
    store(setting.it_value, shown_time_left(call, timer, now, to_nanoseconds(setting.it_value)));
  });
}

template <typename Setting>
long get_timer(Call& call) {
  const long result = call.run();
  if (result != 0) return result;
  const VirtualTimer timer = timer_of(call);
  if (to_nanoseconds(read_program<Setting>(call.address(1)).value_or(Setting{}).it_value) != 0) {
    show_time_left<Setting>(call, timer, read_virtual_time(call.thread), call.address(1));
  } else if (timer.is_armed && !counts_processor_time(timer.clock)) {
    advance_virtual_time_to(timer.deadline);  // This may be the only way in which the program learns that it went off.
  }
  return 0;
}

// ---- Setting ----

/// For a setting that the kernel has taken. Returns the timer as it was.
VirtualTimer replace_setting(Call& call, int64_t now, const auto& setting) {
  VirtualTimer before;
  with_timer(call, [&](VirtualTimer& timer) {
    before = timer;
    arm(timer, now, to_nanoseconds(setting.it_value), to_nanoseconds(setting.it_interval));
  });
  return before;
}

bool is_valid(const timespec& time) { return time.tv_sec >= 0 && as_word(time.tv_nsec) < nanoseconds_per_second; }

}  // namespace

long set_alarm(Call& call) {
  const long real_seconds = call.run();
  if (failed(real_seconds)) return real_seconds;
  const int64_t now = read_virtual_time(call.thread);
  const VirtualTimer before = replace_setting(call, now, itimerval{.it_value = {static_cast<uint32_t>(call[0]), 0}});
  const int64_t left = shown_time_left(call, before, now, real_seconds * nanoseconds_per_second);
  // The kernel gives the nearest second, but never 0 for an alarm that is running.
  return left == 0 ? 0 : std::max<int64_t>((left + (nanoseconds_per_second / 2)) / nanoseconds_per_second, 1);
}

long get_interval_timer(Call& call) { return get_timer<itimerval>(call); }

long set_interval_timer(Call& call) {
  const itimerval setting = read_program<itimerval>(call.address(1)).value_or(itimerval{});
  const long result = call.run();
  if (result != 0) return result;
  const int64_t now = call.integer(0) == ITIMER_REAL ? read_virtual_time(call.thread) : 0;
  show_time_left<itimerval>(call, replace_setting(call, now, setting), now, call.address(2));
  return 0;
}

long create_posix_timer(Call& call) {
  const int clock = call.integer(0);
  call[0] = real_clock(clock);
  std::optional<sigevent> event = read_program<sigevent>(call.address(1));
  if (event && (event->sigev_notify & SIGEV_THREAD_ID) != 0) {
    event->_sigev_un._tid = real_id(event->_sigev_un._tid);
    call[1] = as_word(&*event);
  }
  const long result = call.run();
  if (failed(result)) return result;
  const int id = read_program<int>(call.address(2)).value_or(0);
  const LockedSpace space;
  call.process().timers.posix[id] = {.clock = clock};
  return result;
}

long create_timer_descriptor(Call& call) {
  call.opened = OpenFile{.kind = OpenFile::Kind::timer, .timer = {.clock = call.integer(0)}};
  return call.run();
}

long get_precise_timer(Call& call) { return get_timer<itimerspec>(call); }

long set_precise_timer(Call& call) {
  std::optional<itimerspec> setting = read_program<itimerspec>(call.address(2));
  if (!setting || !is_valid(setting->it_value)) return call.run();
  // A time on the virtual clock means nothing to the kernel, which is given the delay until then instead.
  if (const int64_t end = to_nanoseconds(setting->it_value); (call[1] & TIMER_ABSTIME) != 0 && end > 0) {
    const int64_t delay = end - read_virtual_clock(call.thread, timer_of(call).clock);
    setting->it_value = to_timespec(std::max<int64_t>(delay, 1));
    call[1] &= ~TIMER_ABSTIME;
    call[2] = as_word(&*setting);
  }
  const long result = call.run();
  if (result != 0) return result;
  const int64_t now = read_virtual_time(call.thread);
  show_time_left<itimerspec>(call, replace_setting(call, now, *setting), now, call.address(3));
  return 0;
}

}  // namespace whittle::engine
