#include "engine/runtime/syscalls/clock_calls.h"

#include <linux/futex.h>
#include <sys/times.h>

#include "engine/runtime/schedule/virtual_clock.h"
#include "engine/runtime/schedule/virtual_ids.h"
#include "engine/runtime/syscalls/waits.h"

namespace whittle::engine {
namespace {

bool is_clock(int clock) {
  constexpr int withdrawn = 10;
  if (clock < 0) return kernel(SYS_clock_getres, real_clock(clock), nullptr) == 0;
  return clock <= CLOCK_TAI && clock != withdrawn;
}

/// The clock of a device, or of a task that the run did not start.
bool is_outside_run(int clock) {
  if (!is_clock_of_task(clock)) return clock < 0;
  return task_of_clock(clock) != 0 && !is_virtual_id(task_of_clock(clock));
}

const RunState::Task& own_task(Call& call) { return task_of(call.process().identity.virtual_pid); }

}  // namespace

long get_clock_time(Call& call) {
  if (!is_clock(call.integer(0))) return -EINVAL;
  if (is_outside_run(call.integer(0))) {
    note_unrepeatable_call(call.number);
    return call.run();
  }
  return write_program(call.address(1), to_timespec(read_virtual_clock(call.thread, call.integer(0))));
}

long get_clock_resolution(Call& call) {
  return is_clock(call.integer(0)) ? write_program_if_wanted(call.address(1), timespec{0, 1}) : -EINVAL;
}

long get_time_of_day(Call& call) {
  write_program_if_wanted(call.address(1), uint64_t{0});  // The time zone.
  if (call[0] == 0) return 0;
  return write_program(call.address(0), to_timeval(read_virtual_clock(call.thread, CLOCK_REALTIME)));
}

long get_seconds(Call& call) {
  const int64_t seconds = read_virtual_clock(call.thread, CLOCK_REALTIME) / nanoseconds_per_second;
  const long error = write_program_if_wanted(call.address(0), seconds);
  return error != 0 ? error : seconds;
}

long get_usage(Call& call) {
  const int who = call.integer(0);
  if (who != RUSAGE_SELF && who != RUSAGE_CHILDREN && who != RUSAGE_THREAD) return -EINVAL;
  const int64_t own =
      read_virtual_clock(call.thread, who == RUSAGE_THREAD ? CLOCK_THREAD_CPUTIME_ID : CLOCK_PROCESS_CPUTIME_ID);
  const int64_t time = who == RUSAGE_CHILDREN ? own_task(call).children_nanoseconds.load() : own;
  return write_program(call.address(1), virtual_usage(time));
}

long get_ticks(Call& call) {
  constexpr int64_t nanoseconds_per_tick = 10'000'000;
  const int64_t now = read_virtual_clock(call.thread, CLOCK_MONOTONIC);
  const int64_t used = cpu_time_of_process(call.thread, call.process().identity.virtual_pid);
  const tms ticks{.tms_utime = used / nanoseconds_per_tick,
                  .tms_cutime = own_task(call).children_nanoseconds / nanoseconds_per_tick};
  const long error = write_program_if_wanted(call.address(0), ticks);
  return error != 0 ? error : now / nanoseconds_per_tick;
}

long sleep_on_clock(Call& call) {
  const Argument form = (call[1] & TIMER_ABSTIME) != 0 ? Argument::deadline : Argument::duration;
  call[0] = real_clock(call.integer(0));
  return run_with_timeout(call, {form, 2, call.integer(0)});
}

long use_futex(Call& call) {
  const int clock = (call[1] & FUTEX_CLOCK_REALTIME) != 0 ? CLOCK_REALTIME : CLOCK_MONOTONIC;
  switch (call.integer(1) & FUTEX_CMD_MASK) {
    case FUTEX_WAIT:
      return run_with_timeout(call, {Argument::duration, 3});
    case FUTEX_WAIT_BITSET:
      return run_with_timeout(call, {Argument::deadline, 3, clock});
    case FUTEX_LOCK_PI:  // The kernel would look for a real thread ID in the lock.
    case FUTEX_LOCK_PI2:
    case FUTEX_TRYLOCK_PI:
    case FUTEX_UNLOCK_PI:
    case FUTEX_WAIT_REQUEUE_PI:
    case FUTEX_CMP_REQUEUE_PI:
      return -ENOSYS;
    default:
      return call.run();
  }
}

}  // namespace whittle::engine
