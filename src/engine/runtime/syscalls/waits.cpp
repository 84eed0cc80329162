#include "engine/runtime/syscalls/waits.h"

#include "engine/runtime/schedule/file_times.h"
#include "engine/runtime/schedule/timers.h"
#include "engine/runtime/schedule/virtual_clock.h"

namespace whittle::engine {
namespace {

// ---- Masks ----

/// `pointer` is the word, among `arguments` or behind them, that points at the mask.
long run_with_mask_at(Call& call, const CallArguments& arguments, uint64_t& pointer) {
  Thread& thread = call.thread;
  const std::optional<SignalSet> mask = read_program<SignalSet>(Address{pointer});
  const SignalSet for_host = mask.value_or(0) & ~fault_signals;
  if (mask) pointer = as_word(&for_host);
  const long result = make_interruptible_call(thread, call.number, arguments);
  // The signal that ended the wait is delivered under the wait's mask, although the kernel has restored the old one.
  if (mask && result == -EINTR && thread.attention.has(Attention::signal_arrived)) thread.signals.waiting_mask = mask;
  return result;
}

long run_under_mask(Call& call, CallArguments arguments) {
  const std::optional<size_t> position = call.description.find_if(is_mask);
  if (!position) return make_interruptible_call(call.thread, call.number, arguments);
  if (call.description.takes[*position] == Argument::mask)
    return run_with_mask_at(call, arguments, arguments[*position]);
  auto pointer_and_size = read_program<std::array<uint64_t, 2>>(call.address(*position));
  if (!pointer_and_size) return make_interruptible_call(call.thread, call.number, arguments);
  arguments[*position] = as_word(pointer_and_size->data());
  return run_with_mask_at(call, arguments, pointer_and_size->front());
}

// ---- Timeouts ----

/// `begin` and `end` are virtual times.
long wait_between(Call& call, const CallArguments& arguments, int64_t begin, int64_t end) {
  const int64_t real_begin = real_time(CLOCK_REALTIME);
  const long result = run_under_mask(call, arguments);
  if (result != call.description.on_timeout) return result;
  advance_virtual_time_to(end);
  note_long_wait(real_begin, begin, end);
  return result;
}

/// A length that is not positive means no wait at all, or one without end.
long wait_for(Call& call, int64_t nanoseconds) {
  if (nanoseconds <= 0) return run_under_mask(call, call.arguments);
  const int64_t now = read_virtual_time(call.thread);
  return wait_between(call, call.arguments, now, now + nanoseconds);
}

template <typename Time>
long wait_for_time_at(Call& call, Address place, bool kernel_writes_back) {
  const std::optional<Time> time = read_program<Time>(place);
  const long result = wait_for(call, time ? to_nanoseconds(*time) : 0);
  // A wait that ends early takes no virtual time, so all of it is left.
  if (kernel_writes_back && time && result > 0) write_program(place, *time);
  return result;
}

long wait_until(Call& call, size_t position, int clock) {
  const std::optional<timespec> deadline = read_program<timespec>(call.address(position));
  const bool is_valid =
      deadline && deadline->tv_sec >= 0 && static_cast<uint64_t>(deadline->tv_nsec) < nanoseconds_per_second;
  if (!is_valid) return run_under_mask(call, call.arguments);
  const int64_t end = to_nanoseconds(*deadline) - clock_origin(clock);
  const int64_t now = read_virtual_time(call.thread);
  const timespec real_deadline = to_timespec(real_time(clock) + std::max<int64_t>(end - now, 0));
  CallArguments arguments = call.arguments;
  arguments[position] = as_word(&real_deadline);
  return wait_between(call, arguments, now, end);
}

long wait(Call& call, const Timeout& timeout) {
  const Address place = call.address(timeout.position);
  switch (timeout.form) {
    case Argument::milliseconds:
      return wait_for(call, int64_t{call.integer(timeout.position)} * 1'000'000);
    case Argument::duration:
      return wait_for_time_at<timespec>(call, place, false);
    case Argument::duration_left:
      return wait_for_time_at<timespec>(call, place, true);
    case Argument::timeval_left:
      return wait_for_time_at<timeval>(call, place, true);
    default:
      return wait_until(call, timeout.position, timeout.clock);
  }
}

}  // namespace

long run_with_timeout(Call& call, const Timeout& timeout) {
  const long result = wait(call, timeout);
  // A call that returns 0 when it runs out is otherwise counting the descriptors or events that are ready.
  if (result > 0 && call.description.on_timeout == 0) note_ready_timers(call.thread);
  return result;
}

long Call::run() {
  if (!description.blocks) return make_interruptible_call(thread, number, arguments);
  const std::optional<size_t> timeout = settings().hermetic ? description.find_if(is_timeout) : std::nullopt;
  if (!timeout) return run_under_mask(*this, arguments);
  const std::optional<size_t> clock = description.find(Argument::clock);
  return run_with_timeout(*this, {description.takes[*timeout], *timeout, clock ? integer(*clock) : CLOCK_REALTIME});
}

}  // namespace whittle::engine
