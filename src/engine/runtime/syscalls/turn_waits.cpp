#include "engine/runtime/syscalls/turn_waits.h"

#include <sys/file.h>
#include <sys/msg.h>
#include <sys/sem.h>
#include <sys/wait.h>

#include "engine/runtime/files/descriptor_state.h"
#include "engine/runtime/schedule/unrepeatable.h"
#include "engine/runtime/schedule/virtual_clock.h"
#include "engine/runtime/schedule/virtual_ids.h"
#include "engine/runtime/signals/host_signals.h"
#include "engine/runtime/syscalls/clock_calls.h"
#include "engine/runtime/turns/due_timers.h"
#include "engine/turns/pace.h"

namespace whittle::engine {
namespace {

using OnSignal = TurnWait::OnSignal;
using turns::never;

/// Programs ask for the longest time that there is when they mean to wait for ever.
int64_t within_reason(int64_t deadline) {
  constexpr int64_t century = int64_t{100} * 365 * 86'400 * nanoseconds_per_second;
  return deadline > century ? never : deadline;
}

/// Nothing where the kernel would reject it.
std::optional<int64_t> read_time(Address place, Argument form) {
  if (form == Argument::timeval_left) {
    const std::optional<timeval> time = read_program<timeval>(place);
    return time && time->tv_sec >= 0 && time->tv_usec >= 0 ? std::optional(to_nanoseconds(*time)) : std::nullopt;
  }
  const std::optional<timespec> time = read_program<timespec>(place);
  const bool is_valid = time && time->tv_sec >= 0 && as_word(time->tv_nsec) < nanoseconds_per_second;
  return is_valid ? std::optional(to_nanoseconds(*time)) : std::nullopt;
}

long wait_for_change(Call& call, OnSignal on_signal, auto attempt) {
  if (const Attempt result = attempt()) return *result;
  return TurnWait(call, Awaits::change, on_signal).until(0, attempt);
}

long sleep_out(TurnWait& wait, Address remainder) {
  const long result = wait.until(0, [] { return Attempt(); });
  const bool gives_remainder = result == -EINTR && wait.has_deadline();
  return gives_remainder && write_program_if_wanted(remainder, to_timespec(wait.time_left())) != 0 ? -EFAULT : result;
}

}  // namespace

// ---- Every call ----

long perform_in_turn(Call& call, Handler handler) {
  Thread& thread = call.thread;
  const CallDescription& description = call.description;
  thread.turn.call = static_cast<int32_t>(call.number);
  thread.turn.must_look = true;
  // A thread that has lost the turn waits here, before it does anything.
  HeldTurn(thread)->has_touched_files |= description.find_if(is_path).has_value();
  if (thread.attention.is_wanted()) return CALL_NOT_STARTED;
  if (published_code().ticks) spend_virtual_time(thread, turns::call_nanoseconds);

  if (description.in_turns != nullptr) handler = description.in_turns;
  const long result = handler != nullptr ? handler(call) : call.run();
  if (result == -EAGAIN) note_idle_round(thread);
  if (!description.quiet && (!failed(result) || result == -EINPROGRESS)) HeldTurn(thread)->tasks.note_change();
  return result;
}

long try_call(Call& call, long number, const CallArguments& arguments) {
  const PendingAsNatively pending(call.thread, call.thread.signals.mask);
  return kernel(number, arguments[0], arguments[1], arguments[2], arguments[3], arguments[4], arguments[5]);
}

CallArguments with_no_time(const Call& call, timespec& zero) {
  CallArguments arguments = call.arguments;
  if (const std::optional<size_t> mask = call.description.find_if(is_mask)) arguments[*mask] = 0;
  if (const std::optional<size_t> timeout = call.description.find_if(is_timeout)) {
    arguments[*timeout] = call.description.takes[*timeout] == Argument::milliseconds ? 0 : as_word(&zero);
  }
  return arguments;
}

// ---- One wait ----

bool TurnWait::read_timeout(const Timeout& timeout) {
  const bool is_in_milliseconds = timeout.form == Argument::milliseconds;
  if (is_in_milliseconds ? call_.integer(timeout.position) < 0 : call_[timeout.position] == 0) return true;
  const std::optional<int64_t> time = is_in_milliseconds ? int64_t{call_.integer(timeout.position)} * 1'000'000
                                                         : read_time(call_.address(timeout.position), timeout.form);
  if (!time) return false;
  timeout_ = timeout;
  if (*time != 0) charge_virtual_time(call_.thread);
  const bool is_absolute = timeout.form == Argument::deadline;
  wait_.deadline = within_reason(is_absolute ? *time - clock_origin(timeout.clock) : virtual_now() + *time);
  return true;
}

bool TurnWait::read_arguments() {
  const CallDescription& description = call_.description;
  if (const std::optional<size_t> position = description.find_if(is_mask); position && call_[*position] != 0) {
    std::optional<std::array<uint64_t, 2>> mask_and_size = std::array{call_[*position], call_[*position + 1]};
    if (description.takes[*position] == Argument::mask_and_size) {
      mask_and_size = read_program<std::array<uint64_t, 2>>(call_.address(*position));
    }
    if (!mask_and_size) return false;
    const auto [place, size] = *mask_and_size;
    mask_ = read_program<SignalSet>(Address{place});
    if (place != 0 && (!mask_ || size != sizeof(SignalSet))) return false;
  }
  const std::optional<size_t> timeout = description.find_if(is_timeout);
  const std::optional<size_t> clock = description.find(Argument::clock);
  return !timeout ||
         read_timeout({description.takes[*timeout], *timeout, clock ? call_.integer(*clock) : CLOCK_REALTIME});
}

void TurnWait::obey_socket_timeout(int option) {
  const int64_t timeout = socket_timeout(call_.integer(0), option);
  if (timeout > 0) set_deadline(read_virtual_time(call_.thread) + timeout);
}

void TurnWait::write_back_timeout() const {
  if (!timeout_ || !has_deadline()) return;
  const Address place = call_.address(timeout_->position);
  if (timeout_->form == Argument::duration_left) write_program(place, to_timespec(time_left()));
  if (timeout_->form == Argument::timeval_left) write_program(place, to_timeval(time_left()));
}

Attempt TurnWait::take_signal() {
  Thread& thread = call_.thread;
  ThreadSignals& signals = thread.signals;
  // At first, only a mask of the call's own can let in a signal that has not come already.
  const bool may_have_one = std::exchange(is_signalled_, false) || (mask_ && !held_back_);
  if (may_have_one) let_signal_in(thread, mask_.value_or(signals.mask));
  if (!thread.attention.has(Attention::signal_arrived)) return std::nullopt;
  if (mask_) signals.waiting_mask = mask_;

  const ArrivedSignals& arrived = signals.arrived;
  const int signal = arrived.queue[arrived.delivered % arrived.queue.size()].si_signo;
  const bool is_asked = (thread.process().actions[signal].flags & SA_RESTART) != 0 && !has_deadline();
  const bool restarts = on_signal_ == OnSignal::restarts || (on_signal_ == OnSignal::restarts_if_asked && is_asked);
  return restarts ? CALL_NOT_STARTED : -EINTR;
}

bool TurnWait::has_run_out() {
  if (wait_.deadline > virtual_now()) return false;
  if (held_back_) return true;
  note_idle_round(call_.thread);
  shared_turns().expects_outside |= wait_.reach == Reach::outside;
  return true;
}

void TurnWait::park() {
  Thread& thread = call_.thread;
  const bool is_again = held_back_.has_value();
  if (!is_again) {
    held_back_.emplace(thread);
    // A signal from outside may have come just now.
    if (thread.attention.has(Attention::signal_arrived)) return;
  }
  wait_.call = thread.turn.call;
  thread.turn.mask_in_wait = mask_.value_or(thread.signals.mask);
  HeldTurn(thread)->tasks.wait(thread.turn.seat, wait_, virtual_now(), is_again);
  pass_turn(thread);
  if (HeldTurn(thread).own_task().timers_due <= virtual_now()) set_off_due_timers(thread, true);
  is_signalled_ = std::exchange(HeldTurn(thread).own_task().is_signalled, false);
}

long TurnWait::succeed(long result) {
  if (shared_turns().has_idled_for_real) note_unrepeatable(call_.thread, "was woken from outside the run");
  return result;
}

// ---- Sleeping ----

long give_up_turn(Call& call) {
  yield_turn(call.thread);
  return 0;
}

long sleep_in_turn(Call& call) {
  TurnWait wait(call, Awaits::nothing_else, OnSignal::fails);
  if (!wait.read_arguments() || (call.number != SYS_pause && call[0] == 0)) return call.run_in_kernel();
  return sleep_out(wait, call.number == SYS_nanosleep ? call.address(1) : Address::null);
}

long sleep_on_clock_in_turn(Call& call) {
  const int clock = call.integer(0);
  const bool is_absolute = (call[1] & TIMER_ABSTIME) != 0;
  const bool follows_time =
      clock == CLOCK_REALTIME || clock == CLOCK_MONOTONIC || clock == CLOCK_BOOTTIME || clock == CLOCK_TAI;
  TurnWait wait(call, Awaits::nothing_else, OnSignal::fails);
  if (!follows_time || call[2] == 0 ||
      !wait.read_timeout({is_absolute ? Argument::deadline : Argument::duration, 2, clock})) {
    return sleep_on_clock(call);
  }
  return sleep_out(wait, is_absolute ? Address::null : call.address(3));
}

// ---- Trying again ----

long try_until_timeout(Call& call) {
  TurnWait wait(call, Awaits::change,
                call.number == SYS_rt_sigtimedwait ? OnSignal::fails : OnSignal::restarts_if_asked);
  if (!wait.read_arguments()) return call.run_in_kernel();
  const auto attempt = [&] {
    timespec zero{};
    return unless(call.description.on_timeout, try_call(call, call.number, with_no_time(call, zero)));
  };
  const Attempt result = attempt();
  return result ? *result : wait.until(call.description.on_timeout, attempt);
}

long try_to_wait_for_child(Call& call) {
  const size_t options = call.number == SYS_wait4 ? 2 : 3;
  CallArguments arguments = call.arguments;
  arguments[options] |= WNOHANG;
  const auto attempt = [&]() -> Attempt {
    const long result = try_call(call, call.number, arguments);
    const bool has_child =
        call.number == SYS_waitid && read_program<siginfo_t>(call.address(2)).value_or(siginfo_t{}).si_pid != 0;
    return result != 0 || has_child ? Attempt(result) : std::nullopt;
  };
  if (const Attempt result = attempt()) return *result;
  TurnWait wait(call, Awaits::child, OnSignal::restarts_if_asked);
  if ((call[options] & WNOHANG) != 0) wait.set_deadline(0);
  return wait.until(0, attempt);
}

long try_to_lock_file(Call& call) {
  CallArguments arguments = call.arguments;
  if (call.number == SYS_flock) arguments[1] |= LOCK_NB;
  if (call.number == SYS_fcntl && call.integer(1) == F_SETLKW) arguments[1] = F_SETLK;
  if (call.number == SYS_fcntl && call.integer(1) == F_OFD_SETLKW) arguments[1] = F_OFD_SETLK;
  if (arguments == call.arguments) return call.run_in_kernel();
  const auto attempt = [&] { return unless(-EAGAIN, try_call(call, call.number, arguments)); };
  if (const Attempt result = attempt()) return *result;
  // The kernel does not say who holds it, and that may be a process outside the run.
  TurnWait wait(call, Awaits::change, OnSignal::restarts_if_asked);
  wait.widen_reach(Reach::outside);
  return wait.until(0, attempt);
}

long try_semaphores(Call& call) {
  TurnWait wait(call, Awaits::change, OnSignal::fails);
  if (!wait.read_arguments()) return call.run_in_kernel();
  const auto attempt = [&] {
    const timespec zero{};
    return unless(-EAGAIN, try_call(call, SYS_semtimedop, {call[0], call[1], call[2], as_word(&zero)}));
  };
  if (const Attempt result = attempt()) return *result;
  // The kernel does not say which operation would have to wait, so this goes by whether any may.
  bool may_wait = false;
  for (uint32_t index = 0; index < static_cast<uint32_t>(call[2]); ++index) {
    const sembuf operation = read_program<sembuf>(call.address(1) + (index * sizeof(sembuf))).value_or(sembuf{});
    may_wait |= operation.sem_op <= 0 && (operation.sem_flg & IPC_NOWAIT) == 0;
  }
  return may_wait ? wait.until(-EAGAIN, attempt) : -EAGAIN;
}

long try_message_queue(Call& call) {
  const bool sends = call.number == SYS_msgsnd;
  CallArguments arguments = call.arguments;
  arguments[sends ? 3 : 4] |= IPC_NOWAIT;
  if (arguments == call.arguments) return call.run_in_kernel();
  return wait_for_change(call, OnSignal::fails,
                         [&] { return unless(sends ? -EAGAIN : -ENOMSG, try_call(call, call.number, arguments)); });
}

long wait_without_turn(Call& call) {
  note_unrepeatable(call.thread, "waited for the kernel's own work");
  go_away(call.thread);
  const long result = call.run_in_kernel();
  const HeldTurn back(call.thread);
  return result;
}

}  // namespace whittle::engine
