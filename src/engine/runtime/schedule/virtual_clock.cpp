#include "engine/runtime/schedule/virtual_clock.h"

#include "engine/runtime/schedule/virtual_ids.h"

namespace whittle::engine {
namespace {

// Adding up a thread's counters takes long, and some programs read the clock in a tight loop. So each recount adds to a
// debt, which the instructions executed since pay off. A read that finds the debt too high does not recount. It takes a
// small fixed step, which the next recount allows for. All of this depends on instruction counts alone, so it repeats.
constexpr int64_t recount_price = 2'000'000;
constexpr int64_t most_debt = 64 * recount_price;
constexpr int64_t earned_by_a_read = 4'000;
constexpr int64_t step_nanoseconds = 50;

constexpr int64_t uptime_at_start = 100'000 * nanoseconds_per_second;

void spend(Thread& thread, int64_t nanoseconds) {
  thread.clock.charged_instructions += nanoseconds;
  task_of(thread.identity.virtual_tid).thread_nanoseconds += nanoseconds;
  task_of(thread.process().identity.virtual_pid).cpu_nanoseconds += nanoseconds;
  run_state->virtual_nanoseconds += nanoseconds;
}

}  // namespace

void charge_virtual_time(Thread& thread) {
  ThreadClock& clock = thread.clock;
  const int64_t uncharged = std::max<int64_t>(thread.meter.instructions_executed() - clock.charged_instructions, 0);
  spend(thread, uncharged);
  clock.recount_debt = std::max<int64_t>(clock.recount_debt - uncharged, 0);
}

int64_t read_virtual_time(Thread& thread) {
  int64_t& debt = thread.clock.recount_debt;
  if (debt < most_debt) {
    debt += recount_price;
    charge_virtual_time(thread);
  } else {
    debt -= earned_by_a_read;
  }
  spend(thread, step_nanoseconds);
  return run_state->virtual_nanoseconds;
}

int64_t read_virtual_clock(Thread& thread, int clock) {
  constexpr int of_a_thread = 4;
  const int64_t now = read_virtual_time(thread);
  if (clock == CLOCK_THREAD_CPUTIME_ID || clock == CLOCK_PROCESS_CPUTIME_ID || clock < 0) {
    const bool is_of_thread = clock < 0 ? (clock & of_a_thread) != 0 : clock == CLOCK_THREAD_CPUTIME_ID;
    const int own = is_of_thread ? thread.identity.virtual_tid : thread.process().identity.virtual_pid;
    const int named = is_clock_of_task(clock) ? task_of_clock(clock) : 0;
    const RunState::Task& task = task_of(is_virtual_id(named) ? named : own);
    return is_of_thread ? task.thread_nanoseconds : task.cpu_nanoseconds;
  }
  return clock_origin(clock) + now;
}

int64_t clock_origin(int clock) {
  const bool is_calendar =
      clock == CLOCK_REALTIME || clock == CLOCK_REALTIME_COARSE || clock == CLOCK_REALTIME_ALARM || clock == CLOCK_TAI;
  return is_calendar ? virtual_epoch : uptime_at_start;
}

void advance_virtual_time_to(int64_t nanoseconds) {
  std::atomic<int64_t>& clock = run_state->virtual_nanoseconds;
  int64_t now = clock;
  while (now < nanoseconds && !clock.compare_exchange_weak(now, nanoseconds)) continue;
}

}  // namespace whittle::engine
