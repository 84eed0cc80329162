#include "engine/runtime/turns/due_timers.h"

#include <poll.h>

#include "engine/runtime/schedule/virtual_ids.h"
#include "engine/runtime/system/nanoseconds.h"
#include "engine/runtime/tasks/space.h"
#include "engine/runtime/turns/turns.h"

namespace whittle::engine {
namespace {

struct DueTimer {
  enum class Kind : uint8_t { alarm, on_cpu_time, posix, descriptor };
  Kind kind;
  int number;  ///< The signal, the timer's ID or the descriptor.
};

/// Goes through a process's timers.
struct Survey {
  std::vector<DueTimer> due;
  int64_t next_due = turns::never;
  bool has_cpu_timers = false;

  void add(VirtualTimer& timer, DueTimer name) {
    const int64_t now = timer.is_armed ? time_on_clock_of(timer) : 0;
    if (timer.is_armed && timer.deadline <= now) {
      const int64_t times = timer.interval == 0 ? 1 : 1 + ((now - timer.deadline) / timer.interval);
      timer.deadline += times * timer.interval;
      timer.unread_expiries += times;
      timer.is_armed = timer.interval != 0;
      due.push_back(name);
    }
    if (!timer.is_armed) return;
    has_cpu_timers |= is_clock_of_task(timer.clock);
    if (!is_clock_of_task(timer.clock)) next_due = std::min(next_due, timer.deadline);
  }
};

Survey survey_timers(Thread& thread) {
  using Kind = DueTimer::Kind;
  Survey survey;
  const LockedSpace space;
  ProcessTimers& timers = thread.process().timers;
  survey.add(timers.alarm, {Kind::alarm, SIGALRM});
  survey.add(timers.on_cpu_time[0], {Kind::on_cpu_time, SIGVTALRM});
  survey.add(timers.on_cpu_time[1], {Kind::on_cpu_time, SIGPROF});
  for (auto& [id, timer] : timers.posix) survey.add(timer, {Kind::posix, id});

  const LockedFiles files(thread.files);
  for (const int descriptor : files->timers()) {
    survey.add(timer_behind(*files->known(descriptor)), {Kind::descriptor, descriptor});
  }
  timers.may_have_cpu_timers = survey.has_cpu_timers;
  return survey;
}

void set_off(const Thread& thread, DueTimer timer) {
  itimerspec soonest{.it_value = {0, 1}};
  if (timer.kind == DueTimer::Kind::alarm) {
    itimerval setting{.it_value = {0, 1}};
    kernel(SYS_setitimer, ITIMER_REAL, &setting, nullptr);
    while (kernel(SYS_getitimer, ITIMER_REAL, &setting) == 0 && to_nanoseconds(setting.it_value) != 0) continue;
    // A timer that is going off on another processor reads as 0 already. This waits for that.
    kernel(SYS_alarm, 0);
  } else if (timer.kind == DueTimer::Kind::on_cpu_time) {
    siginfo_t info{.si_signo = timer.number, .si_code = SI_KERNEL};
    kernel(SYS_rt_tgsigqueueinfo, thread.process().identity.pid, thread.identity.tid, timer.number, &info);
  } else if (timer.kind == DueTimer::Kind::posix) {
    kernel(SYS_timer_settime, timer.number, 0, &soonest, nullptr);
    while (kernel(SYS_timer_gettime, timer.number, &soonest) == 0 && to_nanoseconds(soonest.it_value) != 0) continue;
  } else if (kernel(SYS_timerfd_settime, timer.number, 0, &soonest, nullptr) == 0) {
    pollfd expiry{timer.number, POLLIN};
    while (kernel(SYS_poll, &expiry, 1, -1) == -EINTR) continue;
  }
}

}  // namespace

int64_t time_on_clock_of(const VirtualTimer& timer) {
  constexpr int of_a_thread = 4;
  if (!is_clock_of_task(timer.clock)) return virtual_now();
  const RunState::Task& task = task_of(task_of_clock(timer.clock));
  return (timer.clock & of_a_thread) != 0 ? task.thread_nanoseconds : task.cpu_nanoseconds;
}

VirtualTimer& timer_behind(OpenFile& file) {
  return file.timer.shared_place == 0 ? file.timer : shared_turns().shared_timers[file.timer.shared_place - 1];
}

int64_t share_descriptor_timers(Thread& parent) {
  SharedTurns& shared = shared_turns();
  int64_t first_due = turns::never;
  const LockedFiles files(parent.files);
  for (const int descriptor : files->timers()) {
    OpenFile& file = *files->known(descriptor);
    if (file.timer.shared_place == 0) {
      if (shared.shared_timer_count == shared.shared_timers.size()) {
        refuse("the command has had over 65,000 timerfds open at a fork; use --schedule free");
      }
      file.timer.shared_place = ++shared.shared_timer_count;
      timer_behind(file) = file.timer;
    }
    if (timer_behind(file).is_armed) first_due = std::min(first_due, timer_behind(file).deadline);
  }
  return first_due;
}

void set_off_due_timers(Thread& thread, bool is_parked) {
  const Survey survey = survey_timers(thread);
  HeldTurn(thread)->tasks.set_timers_due(thread.turn.seat, survey.next_due);
  if (survey.due.empty()) return;

  std::optional<HeldBackSignals> held_back;
  if (!is_parked) held_back.emplace(thread);
  const int process = thread.process().identity.virtual_pid;
  const bool sends_signal =
      std::ranges::any_of(survey.due, [](DueTimer timer) { return timer.kind != DueTimer::Kind::descriptor; });
  const Task* first_thread = nullptr;
  {
    const HeldTurn turns(thread);
    turns->tasks.note_change();
    if (sends_signal) turns->tasks.signal_process(process);
    first_thread = turns->tasks.find(process);
  }
  for (const DueTimer timer : survey.due) set_off(thread, timer);
  if (sends_signal && first_thread != nullptr) step_aside_for(thread, shared_turns().tasks.seat_of(*first_thread));
}

}  // namespace whittle::engine
