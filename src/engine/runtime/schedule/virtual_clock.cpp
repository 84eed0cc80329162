#include "engine/runtime/schedule/virtual_clock.h"

#include "engine/runtime/metering/running_total.h"
#include "engine/runtime/schedule/virtual_ids.h"
#include "engine/runtime/tasks/space.h"

namespace whittle::engine {
namespace {

// A read takes a fixed step, as a real one does, and the instructions that follow it take that much less. Reads in
// quick succession can borrow only so much in this way, or the work after a burst of them would take no time.
constexpr int64_t step_nanoseconds = 50;
constexpr int64_t most_borrowed_nanoseconds = 5 * step_nanoseconds;

constexpr int64_t uptime_at_start = 100'000 * nanoseconds_per_second;

/// Returns the value from before.
int64_t raise_to(auto&& atomic, int64_t wanted) {
  int64_t before = atomic;
  while (before < wanted && !atomic.compare_exchange_weak(before, wanted)) continue;
  return before;
}

bool follows_instructions() { return !published_code().ticks; }

void add_cpu_time(Thread& thread, int64_t nanoseconds) {
  task_of(thread.identity.virtual_tid).thread_nanoseconds += nanoseconds;
  task_of(thread.process().identity.virtual_pid).cpu_nanoseconds += nanoseconds;
}

/// Any thread may do this for another. It leaves the run's clock alone, whose readings must not depend on who has
/// looked at whose CPU time.
void charge_cpu_time(Thread& thread, int64_t executed) {
  const int64_t uncharged = executed - raise_to(std::atomic_ref(thread.clock.charged_instructions), executed);
  if (uncharged <= 0) return;
  add_cpu_time(thread, uncharged);
  std::atomic_ref(thread.clock.owed_nanoseconds) += uncharged;
}

/// Returns how far the run's clock has moved.
int64_t charge(Thread& thread, int64_t executed) {
  charge_cpu_time(thread, executed);
  const int64_t owed = std::atomic_ref(thread.clock.owed_nanoseconds).exchange(0);
  run_state->virtual_nanoseconds += owed;
  return owed;
}

int64_t cpu_time_of_thread(Thread& reader, int id) {
  const auto is_named = [](const Thread& each, int tid) { return each.identity.virtual_tid == tid; };
  if (!is_named(reader, id) && follows_instructions()) visit_work_of_others(reader, is_named, id, charge_cpu_time);
  return task_of(id).thread_nanoseconds;
}

}  // namespace

int64_t charge_virtual_time(Thread& thread) {
  return follows_instructions() ? charge(thread, thread.meter.instructions_executed()) : 0;
}

void spend_virtual_time(Thread& thread, int64_t nanoseconds) {
  add_cpu_time(thread, nanoseconds);
  run_state->virtual_nanoseconds += nanoseconds;
}

int64_t read_virtual_time(Thread& thread) {
  if (!follows_instructions()) {
    spend_virtual_time(thread, step_nanoseconds);
    return run_state->virtual_nanoseconds;
  }
  start_running_total_if_due(thread);
  const int64_t executed = thread.meter.instructions_executed();
  charge(thread, executed);
  const std::atomic_ref charged(thread.clock.charged_instructions);
  raise_to(charged, std::min(charged + step_nanoseconds, executed + most_borrowed_nanoseconds));
  add_cpu_time(thread, step_nanoseconds);
  return run_state->virtual_nanoseconds += step_nanoseconds;
}

int64_t cpu_time_of_process(Thread& reader, int id) {
  const auto is_member = [](const Thread& each, int pid) { return each.process().identity.virtual_pid == pid; };
  if (follows_instructions()) visit_work_of_others(reader, is_member, id, charge_cpu_time);
  return task_of(id).cpu_nanoseconds;
}

int64_t read_virtual_clock(Thread& thread, int clock) {
  constexpr int of_a_thread = 4;
  const int64_t now = read_virtual_time(thread);
  if (clock == CLOCK_THREAD_CPUTIME_ID || clock == CLOCK_PROCESS_CPUTIME_ID || clock < 0) {
    const bool is_of_thread = clock < 0 ? (clock & of_a_thread) != 0 : clock == CLOCK_THREAD_CPUTIME_ID;
    const int own = is_of_thread ? thread.identity.virtual_tid : thread.process().identity.virtual_pid;
    const int named = is_clock_of_task(clock) ? task_of_clock(clock) : 0;
    const int id = is_virtual_id(named) ? named : own;
    return is_of_thread ? cpu_time_of_thread(thread, id) : cpu_time_of_process(thread, id);
  }
  return clock_origin(clock) + now;
}

int64_t clock_origin(int clock) {
  const bool is_calendar =
      clock == CLOCK_REALTIME || clock == CLOCK_REALTIME_COARSE || clock == CLOCK_REALTIME_ALARM || clock == CLOCK_TAI;
  return is_calendar ? virtual_epoch : uptime_at_start;
}

void advance_virtual_time_to(int64_t nanoseconds) { raise_to(run_state->virtual_nanoseconds, nanoseconds); }

}  // namespace whittle::engine
