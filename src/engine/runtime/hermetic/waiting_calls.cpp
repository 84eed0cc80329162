// Waits really happen, since what they wait for may be outside the run. One that runs out moves the virtual clock to
// its end, and a deadline on that clock becomes one as far ahead on the real clock.

#include <linux/futex.h>

#include "engine/runtime/hermetic/hermetic_calls.h"
#include "engine/runtime/hermetic/process_ids.h"
#include "engine/runtime/hermetic/virtual_time.h"
#include "engine/runtime/memory/program_memory.h"

namespace whittle::engine {
namespace {

long wait_between(Call& call, int64_t begin, int64_t end, long when_run_out) {
  const int64_t real_begin = real_time(CLOCK_REALTIME);
  const long result = perform(call);
  if (result != when_run_out) return result;
  advance_virtual_time_to(end);
  note_long_wait(real_begin, begin, end);
  return result;
}

long wait_for(Call& call, std::optional<int64_t> nanoseconds, long when_run_out) {
  if (!nanoseconds || *nanoseconds <= 0) return perform(call);
  const int64_t now = read_virtual_time(call.thread);
  return wait_between(call, now, now + *nanoseconds, when_run_out);
}

long wait_for_descriptors(Call& call, std::optional<int64_t> nanoseconds) {
  const long result = wait_for(call, nanoseconds, 0);
  if (result > 0) notice_ready_timers(call.process());
  return result;
}

template <typename Time>
std::optional<int64_t> length_at(Address place) {
  const std::optional<Time> time = read_program<Time>(place);
  return time ? std::optional(to_nanoseconds(*time)) : std::nullopt;
}

int64_t milliseconds(int count) { return int64_t{count} * 1'000'000; }

/// For a call that writes back how much time was left: all of it, unless it ran out.
template <typename Time>
long wait_and_keep_time(Call& call, size_t argument) {
  const std::optional<Time> time = read_program<Time>(call[argument]);
  const long result = wait_for_descriptors(call, length_at<Time>(call[argument]));
  if (time && result > 0) write_program(call[argument], *time);
  return result;
}

long wait_until(Call& call, size_t argument, int clock, long when_run_out) {
  const std::optional<timespec> deadline = read_program<timespec>(call[argument]);
  if (!deadline || deadline->tv_sec < 0 || static_cast<uint64_t>(deadline->tv_nsec) >= nanoseconds_per_second)
    return perform(call);
  const int64_t end = to_nanoseconds(*deadline) - clock_origin(clock);
  const int64_t now = read_virtual_time(call.thread);
  const timespec real_deadline = to_timespec(real_time(clock) + std::max<int64_t>(end - now, 0));
  call[argument] = as_word(&real_deadline);
  return wait_between(call, now, end, when_run_out);
}

Answer wait_on_futex(Call& call) {
  const int clock = (call[1] & FUTEX_CLOCK_REALTIME) != 0 ? CLOCK_REALTIME : CLOCK_MONOTONIC;
  switch (call.integer(1) & FUTEX_CMD_MASK) {
    case FUTEX_WAIT:
      return wait_for(call, length_at<timespec>(call[3]), -ETIMEDOUT);
    case FUTEX_WAIT_BITSET:
      return wait_until(call, 3, clock, -ETIMEDOUT);
    case FUTEX_LOCK_PI:  // The kernel would look for a real thread ID in the lock.
    case FUTEX_LOCK_PI2:
    case FUTEX_TRYLOCK_PI:
    case FUTEX_UNLOCK_PI:
      return -ENOSYS;
    default:
      return std::nullopt;
  }
}

long wait_for_signal(Call& call) {
  siginfo_t unwanted;
  if (call[1] == 0) call[1] = as_word(&unwanted);
  const long result = wait_for(call, length_at<timespec>(call[2]), -EAGAIN);
  if (result <= 0) return result;
  edit_program<siginfo_t>(call[1], [&](siginfo_t& info) {
    show_virtual_sender(info);
    timer_signal_arrived(call.thread, info);
  });
  return result;
}

}  // namespace

Answer waiting_call(Call& call) {
  switch (call.number) {
    case SYS_nanosleep:
      return wait_for(call, length_at<timespec>(call[0]), 0);
    case SYS_clock_nanosleep:
      return (call[1] & TIMER_ABSTIME) != 0 ? wait_until(call, 2, call.integer(0), 0)
                                            : wait_for(call, length_at<timespec>(call[2]), 0);
    case SYS_poll:
      return wait_for_descriptors(call, milliseconds(call.integer(2)));
    case SYS_epoll_wait:
    case SYS_epoll_pwait:
      return wait_for_descriptors(call, milliseconds(call.integer(3)));
    case SYS_epoll_pwait2:
      return wait_for_descriptors(call, length_at<timespec>(call[3]));
    case SYS_ppoll:
      return wait_and_keep_time<timespec>(call, 2);
    case SYS_pselect6:
      return wait_and_keep_time<timespec>(call, 4);
    case SYS_select:
      return wait_and_keep_time<timeval>(call, 4);
    case SYS_semtimedop:
      return wait_for(call, length_at<timespec>(call[3]), -EAGAIN);
    case SYS_rt_sigtimedwait:
      return wait_for_signal(call);
    case SYS_mq_timedsend:
    case SYS_mq_timedreceive:
      return wait_until(call, 4, CLOCK_REALTIME, -ETIMEDOUT);
    case SYS_futex:
      return wait_on_futex(call);
    default:
      return std::nullopt;
  }
}

}  // namespace whittle::engine
