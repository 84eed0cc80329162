#include "engine/runtime/syscalls/signal_calls.h"

#include "engine/runtime/schedule/timers.h"
#include "engine/runtime/schedule/virtual_ids.h"
#include "engine/runtime/signals/delivery.h"
#include "engine/runtime/signals/frames.h"
#include "engine/runtime/signals/host_signals.h"

namespace whittle::engine {
namespace {

constexpr uint64_t expose_tag_bits = 0x800;
/// The kernel drops all others, which is how a program finds out that it lacks them.
constexpr uint64_t known_action_flags = SA_NOCLDSTOP | SA_NOCLDWAIT | SA_SIGINFO | SA_ONSTACK | SA_RESTART |
                                        SA_NODEFER | SA_RESETHAND | expose_tag_bits | SignalAction::has_restorer;

std::optional<SignalSet> changed_mask(int how, SignalSet old, SignalSet given) {
  if (how == SIG_BLOCK) return old | given;
  if (how == SIG_UNBLOCK) return old & ~given;
  return how == SIG_SETMASK ? std::optional(given) : std::nullopt;
}

}  // namespace

long change_action(Call& call) {
  const int signal = call.integer(0);
  if (call[3] != sizeof(SignalSet) || signal < 1 || signal > signal_count) return -EINVAL;
  std::optional<SignalAction> action = read_program<SignalAction>(call.address(1));
  if (call[1] != 0 && !action) return -EFAULT;
  if (action && contains(unblockable_signals, signal)) return -EINVAL;

  const LockedSpace space;
  const SignalAction old = call.process().actions[signal];
  if (action) {
    action->flags &= known_action_flags;
    action->mask &= ~unblockable_signals;
    call.process().actions[signal] = *action;
    install_action(signal, *action);
    if (action->has_handler() && contains(fault_signals, signal)) space->cache.note_fault_handler();
    if (action->handler == SignalAction::ignore) call.thread.signals.arrived.held.drop(signal_bit(signal));
  }
  return write_program_if_wanted(call.address(2), old);
}

long change_mask(Call& call) {
  if (call[3] != sizeof(SignalSet)) return -EINVAL;
  Thread& thread = call.thread;
  const SignalSet old = thread.signals.mask;
  if (call[1] != 0) {
    const std::optional<SignalSet> given = read_program<SignalSet>(call.address(1));
    if (!given) return -EFAULT;
    const std::optional<SignalSet> mask = changed_mask(call.integer(0), old, *given);
    if (!mask) return -EINVAL;
    // A signal that came under the old mask must be delivered under it, and this call then does not start.
    const SignalSet for_host = *mask & ~fault_signals;
    const PendingAsNatively pending(thread, *mask);
    const long result =
        make_interruptible_call(thread, SYS_rt_sigprocmask, {SIG_SETMASK, as_word(&for_host), 0, sizeof for_host});
    if (result != 0) return result;
    thread.signals.mask = *mask & ~unblockable_signals;
  }
  return write_program_if_wanted(call.address(2), old);
}

long list_pending_signals(Call& call) {
  const long result = call.run();
  if (result != 0) return result;
  edit_program<SignalSet>(call.address(0),
                          [&](SignalSet& pending) { pending |= call.thread.signals.arrived.held.set(); });
  return 0;
}

long change_alternate_stack(Call& call) {
  const AlternateStack old = describe_alternate_stack(call.thread);
  if (call[0] != 0) {
    const std::optional<AlternateStack> stack = read_program<AlternateStack>(call.address(0));
    const long result = stack ? set_alternate_stack(call.thread, *stack) : -EFAULT;
    if (failed(result)) return result;
  }
  return write_program_if_wanted(call.address(1), old);
}

long return_from_handler(Call& call) {
  if (!leave_handler(call.thread)) raise_bad_frame(call.thread);
  call.replaced_registers = true;
  return 0;
}

long create_signal_queue(Call& call) {
  call.opened = OpenFile{OpenFile::Kind::signal_queue};
  return call.run();
}

long wait_for_signal(Call& call) {
  // The runtime needs to know where the signal came from, even if the program does not.
  siginfo_t unwanted;
  if (call[1] == 0) call[1] = as_word(&unwanted);
  const long result = call.run();
  if (result <= 0) return result;
  edit_program<siginfo_t>(call.address(1), [&](siginfo_t& info) {
    note_sent_signal(info.si_signo, info.si_code, info.si_pid);
    if (!settings().hermetic) return;
    show_virtual_sender(info);
    note_timer_signal(call.thread, info);
  });
  return result;
}

}  // namespace whittle::engine
