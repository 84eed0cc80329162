#include "engine/runtime/syscalls/waits.h"

#include <poll.h>

#include <algorithm>

#include "engine/runtime/schedule/file_times.h"
#include "engine/runtime/schedule/timers.h"
#include "engine/runtime/schedule/virtual_clock.h"
#include "engine/runtime/signals/host_signals.h"

namespace whittle::engine {
namespace {

// ---- Masks ----

bool has_let_in_blocked_signal(const ThreadSignals& signals) {
  const ArrivedSignals& arrived = signals.arrived;
  return arrived.delivered != arrived.queued &&
         contains(signals.mask, arrived.queue[arrived.delivered % arrived.queue.size()].si_signo);
}

long run_with_signals_pending(Call& call, const CallArguments& arguments, SignalSet mask) {
  const PendingAsNatively pending(call.thread, mask);
  return make_interruptible_call(call.thread, call.number, arguments);
}

/// `pointer` is the word, among `arguments` or behind them, that points at the mask.
long run_with_mask_at(Call& call, const CallArguments& arguments, uint64_t& pointer) {
  Thread& thread = call.thread;
  const std::optional<SignalSet> mask = read_program<SignalSet>(Address{pointer});
  // A held signal that the mask blocks must stay blocked in the kernel, or it would end every try at the wait.
  const SignalSet for_host = mask.value_or(0) & (~fault_signals | thread.signals.arrived.held.set());
  if (mask) pointer = as_word(&for_host);
  const long result = run_with_signals_pending(call, arguments, mask.value_or(thread.signals.mask));
  // The signal that ended the wait is delivered under the wait's mask, although the kernel has restored the old one.
  // A call that has done some of its work by then reports that, and not the interruption.
  const bool was_interrupted = result == -EINTR || has_let_in_blocked_signal(thread.signals);
  if (mask && was_interrupted && thread.attention.has(Attention::signal_arrived)) thread.signals.waiting_mask = mask;
  return result;
}

long run_under_mask(Call& call, CallArguments arguments) {
  const std::optional<size_t> position = call.description.find_if(is_mask);
  if (!position) return run_with_signals_pending(call, arguments, call.thread.signals.mask);
  if (call.description.takes[*position] == Argument::mask)
    return run_with_mask_at(call, arguments, arguments[*position]);
  auto pointer_and_size = read_program<std::array<uint64_t, 2>>(call.address(*position));
  if (!pointer_and_size) return make_interruptible_call(call.thread, call.number, arguments);
  arguments[*position] = as_word(pointer_and_size->data());
  return run_with_mask_at(call, arguments, pointer_and_size->front());
}

// ---- Timeouts ----

bool has_run_out(const Call& call, long result) {
  // These two wait for a least number of events, and give those that they have when time runs out or a signal comes.
  const bool gathers_events = call.number == SYS_io_getevents || call.number == SYS_io_pgetevents;
  if (!gathers_events) return result == call.description.on_timeout;
  const bool is_short = result >= 0 && result < static_cast<long>(call.arguments[1]);
  return is_short && (result == 0 || !call.thread.attention.has(Attention::signal_arrived));
}

/// `begin` and `end` are virtual times.
long wait_between(Call& call, const CallArguments& arguments, int64_t begin, int64_t end) {
  const int64_t real_begin = real_time(CLOCK_REALTIME);
  const long result = run_under_mask(call, arguments);
  if (!has_run_out(call, result)) return result;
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

long poll_descriptors(Call& call) {
  constexpr size_t most_descriptors = 1U << 20;
  const Address array = call.address(0);
  std::vector<pollfd> watched(std::min<size_t>(static_cast<uint32_t>(call[1]), most_descriptors));
  const size_t bytes = std::span(watched).size_bytes();
  const auto is_own = [&](const pollfd& each) { return call.thread.files.own().contains(each.fd); };
  const bool is_whole = watched.size() == call[1] && read_program_bytes(array, watched.data(), bytes) == bytes;
  if (!is_whole || std::ranges::none_of(watched, is_own)) return call.run();

  for (pollfd& each : watched) each.fd = is_own(each) ? closed_descriptor : each.fd;
  call[0] = as_word(watched.data());
  const long result = call.run();
  for (size_t index = 0; index < watched.size(); ++index) {
    write_program(array + (index * sizeof(pollfd)) + offsetof(pollfd, revents), watched[index].revents);
  }
  return result;
}

long select_descriptors(Call& call) {
  const OwnDescriptors own = call.thread.files.own();
  for (const int descriptor : {own.arena, own.runtime}) {
    for (const Address set : {call.address(1), call.address(2), call.address(3)}) {
      if (descriptor >= call.integer(0) || set == Address::null) continue;
      if ((read_program<uint8_t>(set + (descriptor / 8)).value_or(0) >> (descriptor % 8) & 1) != 0) return -EBADF;
    }
  }
  return call.run();
}

long enter_ring(Call& call) {
  constexpr uint64_t has_extended_argument = 1U << 3;
  constexpr uint64_t argument_is_registered = 1U << 6;
  constexpr size_t position = 4;
  if ((call[3] & argument_is_registered) != 0) return call.run();
  CallArguments arguments = call.arguments;
  if ((call[3] & has_extended_argument) == 0) return run_with_mask_at(call, arguments, arguments[position]);
  auto extended = read_program<std::array<uint64_t, 3>>(call.address(position));  // It starts with the mask.
  if (!extended) return call.run();
  arguments[position] = as_word(extended->data());
  return run_with_mask_at(call, arguments, extended->front());
}

long Call::run() {
  return description.attempt != nullptr && settings().takes_turns() ? description.attempt(*this) : run_in_kernel();
}

long Call::run_in_kernel() {
  if (!description.blocks) return make_interruptible_call(thread, number, arguments);
  const std::optional<size_t> timeout = settings().hermetic ? description.find_if(is_timeout) : std::nullopt;
  if (!timeout) return run_under_mask(*this, arguments);
  const std::optional<size_t> clock = description.find(Argument::clock);
  return run_with_timeout(*this, {description.takes[*timeout], *timeout, clock ? integer(*clock) : CLOCK_REALTIME});
}

}  // namespace whittle::engine
