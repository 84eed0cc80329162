// Timers run on the real clock. When one goes off, the virtual clock moves to when it was due.

#include <poll.h>
#include <sys/signalfd.h>
#include <sys/time.h>

#include "engine/runtime/hermetic/hermetic_calls.h"
#include "engine/runtime/hermetic/process_ids.h"
#include "engine/runtime/hermetic/virtual_time.h"
#include "engine/runtime/memory/program_memory.h"

namespace whittle::engine {
namespace {

using Kind = VirtualTimer::Kind;
using TimerName = std::pair<Kind, int>;

void arm(Thread& thread, TimerName name, int64_t delay, int64_t interval) {
  const int64_t now = read_virtual_time(thread);
  const Holding holding(space_lock);
  if (delay == 0) {
    thread.process->hermetic.timers.erase(name);
  } else {
    thread.process->hermetic.timers[name] = {now + delay, interval};
  }
}

void went_off(Process& process, TimerName name, int64_t times) {
  const Holding holding(space_lock);
  const auto found = process.hermetic.timers.find(name);
  if (found == process.hermetic.timers.end()) return;
  VirtualTimer& timer = found->second;
  timer.deadline += timer.interval * times;
  advance_virtual_time_to(timer.deadline - timer.interval);
}

long remember_clock(Call& call, Kind kind, long result, int id) {
  const Holding holding(space_lock);
  if (!failed(result)) call.process().hermetic.timer_clocks[{kind, id}] = call.integer(0);
  return result;
}

long create_posix_timer(Call& call) {
  std::optional<sigevent> event = read_program<sigevent>(call[1]);
  if (event && (event->sigev_notify & SIGEV_THREAD_ID) != 0) {
    event->_sigev_un._tid = real_id(event->_sigev_un._tid);
    call[1] = as_word(&*event);
  }
  const long result = perform(call);
  return remember_clock(call, Kind::posix, result, read_program<int>(call[2]).value_or(0));
}

long set_timer(Call& call, Kind kind) {
  const TimerName name{kind, call.integer(0)};
  std::optional<itimerspec> setting = read_program<itimerspec>(call[2]);
  if (!setting) return perform(call);
  int64_t delay = to_nanoseconds(setting->it_value);
  if ((call[1] & TIMER_ABSTIME) != 0 && delay > 0) {
    const int64_t now = read_virtual_time(call.thread);
    const Holding holding(space_lock);
    delay = std::max<int64_t>(delay - clock_origin(call.process().hermetic.timer_clocks[name]) - now, 1);
    setting->it_value = to_timespec(delay);
    call[1] = 0;
    call[2] = as_word(&*setting);
  }
  const long result = perform(call);
  if (result == 0) arm(call.thread, name, delay, to_nanoseconds(setting->it_interval));
  return result;
}

long set_alarm(Call& call, const itimerval& setting) {
  const long result = perform(call);
  if (!failed(result))
    arm(call.thread, {Kind::alarm, 0}, to_nanoseconds(setting.it_value), to_nanoseconds(setting.it_interval));
  return result;
}

long read_expiries(Call& call) {
  const long result = perform(call);
  if (result > 0)
    went_off(call.process(), {Kind::descriptor, call.integer(0)}, read_program<int64_t>(call[1]).value_or(0));
  return result;
}

long read_signals(Call& call) {
  const long result = perform(call);
  for (long offset = 0; offset < result; offset += sizeof(signalfd_siginfo)) {
    edit_program<signalfd_siginfo>(call[1] + offset, [&](signalfd_siginfo& queued) {
      siginfo_t info{.si_signo = static_cast<int>(queued.ssi_signo), .si_code = queued.ssi_code};
      info.si_timerid = static_cast<int>(queued.ssi_tid);
      info.si_overrun = static_cast<int>(queued.ssi_overrun);
      timer_signal_arrived(call.thread, info);
      queued.ssi_pid = virtual_id(static_cast<int>(queued.ssi_pid));
      queued.ssi_utime = queued.ssi_stime = 0;
    });
  }
  return result;
}

}  // namespace

void notice_ready_timers(Process& process) {
  const Holding holding(space_lock);
  for (const auto& [name, timer] : process.hermetic.timers) {
    pollfd watched{name.second, POLLIN};
    if (name.first == Kind::descriptor && kernel(SYS_poll, &watched, 1, 0) == 1)
      advance_virtual_time_to(timer.deadline);
  }
}

void timer_signal_arrived(Thread& thread, const siginfo_t& info) {
  if (info.si_code == SI_TIMER) went_off(*thread.process, {Kind::posix, info.si_timerid}, 1 + info.si_overrun);
  if (info.si_code == SI_KERNEL && info.si_signo == SIGALRM) went_off(*thread.process, {Kind::alarm, 0}, 1);
}

Answer timer_call(Call& call) {
  switch (call.number) {
    case SYS_alarm:
      return set_alarm(call, {.it_value = {static_cast<uint32_t>(call[0]), 0}});
    case SYS_setitimer:
      if (call.integer(0) != ITIMER_REAL) return std::nullopt;
      return set_alarm(call, read_program<itimerval>(call[1]).value_or(itimerval{}));
    case SYS_timer_create:
      return create_posix_timer(call);
    case SYS_timer_settime:
      return set_timer(call, Kind::posix);
    case SYS_timerfd_create: {
      const long result = perform_tracking_descriptors(call);
      return remember_clock(call, Kind::descriptor, result, static_cast<int>(result));
    }
    case SYS_timerfd_settime:
      return set_timer(call, Kind::descriptor);
    case SYS_read:
      if (call.process().hermetic.role(call[0]) == protocol::DescriptorRole::timer) return read_expiries(call);
      if (call.process().hermetic.role(call[0]) == protocol::DescriptorRole::signal_queue) return read_signals(call);
      return std::nullopt;
    default:
      return std::nullopt;
  }
}

}  // namespace whittle::engine
