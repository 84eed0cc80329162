#include "engine/runtime/hermetic/virtual_time.h"

#include <sys/times.h>

#include "engine/runtime/counting/banks.h"
#include "engine/runtime/hermetic/hermetic_calls.h"
#include "engine/runtime/hermetic/process_ids.h"
#include "engine/runtime/memory/program_memory.h"
#include "engine/runtime/run_state.h"

namespace whittle::engine {
namespace {

// Adding up a thread's counters takes long, and some programs read the clock in a tight loop. So a recount must be paid
// for with instructions executed since; a read that cannot afford one takes a small fixed step, which the next recount
// allows for. All of it depends on instruction counts alone, so it repeats.
constexpr int64_t recount_price = 2'000'000;
constexpr int64_t most_debt = 64 * recount_price;
constexpr int64_t earned_by_a_read = 4'000;
constexpr int64_t step_nanoseconds = 50;

constexpr int64_t uptime_at_start = 100'000 * nanoseconds_per_second;
constexpr int64_t nanoseconds_per_tick = 10'000'000;

void spend(Thread& thread, int64_t nanoseconds) {
  thread.hermetic.charged_instructions += nanoseconds;
  task_of(thread.process->hermetic.id).cpu_nanoseconds += nanoseconds;
  run_state->virtual_nanoseconds += nanoseconds;
}

bool counts_cpu_time(int clock) {
  return clock < 0 || clock == CLOCK_PROCESS_CPUTIME_ID || clock == CLOCK_THREAD_CPUTIME_ID;
}

int64_t read_clock(Thread& thread, int clock) {
  const int64_t now = read_virtual_time(thread);
  if (!counts_cpu_time(clock)) return clock_origin(clock) + now;
  constexpr int per_thread = 4;
  const bool of_thread = clock == CLOCK_THREAD_CPUTIME_ID || (clock < 0 && (clock & per_thread) != 0);
  return of_thread ? thread.hermetic.charged_instructions : task_of(thread.process->hermetic.id).cpu_nanoseconds.load();
}

bool is_clock(int clock) { return clock < 0 || (clock <= CLOCK_TAI && clock != CLOCK_TAI - 1); }

long report_usage(Call& call) {
  const int who = call.integer(0);
  if (who != RUSAGE_SELF && who != RUSAGE_CHILDREN && who != RUSAGE_THREAD) return -EINVAL;
  const int64_t own =
      read_clock(call.thread, who == RUSAGE_THREAD ? CLOCK_THREAD_CPUTIME_ID : CLOCK_PROCESS_CPUTIME_ID);
  return write_program(
      call[1],
      virtual_usage(who == RUSAGE_CHILDREN ? task_of(call.process().hermetic.id).children_nanoseconds.load() : own));
}

long report_ticks(Call& call) {
  const int64_t now = read_clock(call.thread, CLOCK_MONOTONIC);
  const RunState::Task& task = task_of(call.process().hermetic.id);
  const tms ticks{task.cpu_nanoseconds / nanoseconds_per_tick, 0, task.children_nanoseconds / nanoseconds_per_tick, 0};
  return call[0] != 0 && write_program(call[0], ticks) != 0 ? -EFAULT : now / nanoseconds_per_tick;
}

}  // namespace

int64_t real_time(int clock) {
  timespec now{};
  kernel(SYS_clock_gettime, clock, &now);
  return to_nanoseconds(now);
}

void charge_virtual_time(Thread& thread) {
  const int64_t uncharged = std::max<int64_t>(instructions_executed(thread) - thread.hermetic.charged_instructions, 0);
  spend(thread, uncharged);
  thread.hermetic.recount_debt = std::max<int64_t>(thread.hermetic.recount_debt - uncharged, 0);
}

int64_t read_virtual_time(Thread& thread) {
  int64_t& debt = thread.hermetic.recount_debt;
  if (debt < most_debt) {
    debt += recount_price;
    charge_virtual_time(thread);
  } else {
    debt -= earned_by_a_read;
  }
  spend(thread, step_nanoseconds);
  return run_state->virtual_nanoseconds;
}

void advance_virtual_time_to(int64_t nanoseconds) {
  std::atomic<int64_t>& clock = run_state->virtual_nanoseconds;
  for (int64_t now = clock; now < nanoseconds && !clock.compare_exchange_weak(now, nanoseconds);) continue;
}

int64_t clock_origin(int clock) {
  const bool is_calendar =
      clock == CLOCK_REALTIME || clock == CLOCK_REALTIME_COARSE || clock == CLOCK_REALTIME_ALARM || clock == CLOCK_TAI;
  return is_calendar ? virtual_epoch : uptime_at_start;
}

rusage virtual_usage(int64_t nanoseconds) { return {.ru_utime = to_timeval(nanoseconds)}; }

Answer clock_call(Call& call) {
  switch (call.number) {
    case SYS_clock_gettime:
      return is_clock(call.integer(0)) ? write_program(call[1], to_timespec(read_clock(call.thread, call.integer(0))))
                                       : -EINVAL;
    case SYS_clock_getres:
      if (!is_clock(call.integer(0))) return -EINVAL;
      return call[1] == 0 ? 0 : write_program(call[1], timespec{0, 1});
    case SYS_gettimeofday:
      if (call[1] != 0) write_program(call[1], uint64_t{0});
      return call[0] == 0 ? 0 : write_program(call[0], to_timeval(read_clock(call.thread, CLOCK_REALTIME)));
    case SYS_time: {
      const int64_t seconds = read_clock(call.thread, CLOCK_REALTIME) / nanoseconds_per_second;
      return call[0] != 0 && write_program(call[0], seconds) != 0 ? -EFAULT : seconds;
    }
    case SYS_getrusage:
      return report_usage(call);
    case SYS_times:
      return report_ticks(call);
    default:
      return std::nullopt;
  }
}

}  // namespace whittle::engine
