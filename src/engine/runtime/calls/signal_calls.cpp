#include "engine/runtime/calls/system_call.h"
#include "engine/runtime/memory/program_memory.h"
#include "engine/runtime/signals/signals.h"
#include "engine/runtime/system/lock.h"

namespace whittle::engine {
namespace {

long change_action(Call& call) {
  const int signal = call.integer(0);
  if (call[3] != sizeof(SignalSet) || signal < 1 || signal > signal_count) return -EINVAL;
  std::optional<SignalAction> action = read_program<SignalAction>(call[1]);
  if (call[1] != 0 && !action) return -EFAULT;
  if (action && (unblockable_signals & signal_bit(signal)) != 0) return -EINVAL;

  const Holding holding(space_lock);
  const SignalAction old = call.process().actions[signal];
  if (action) {
    action->mask &= ~unblockable_signals;
    call.process().actions[signal] = *action;
    install_action(signal, *action);
  }
  return call[2] == 0 ? 0 : write_program(call[2], old);
}

long change_mask(Call& call) {
  if (call[3] != sizeof(SignalSet)) return -EINVAL;
  const SignalSet old = call.thread.signals.mask;
  if (call[1] != 0) {
    const std::optional<SignalSet> given = read_program<SignalSet>(call[1]);
    if (!given) return -EFAULT;
    const std::array<SignalSet, 3> by_way = {old | *given, old & ~*given, *given};
    static_assert(SIG_BLOCK == 0 && SIG_UNBLOCK == 1 && SIG_SETMASK == 2);
    if (static_cast<uint32_t>(call[0]) >= by_way.size()) return -EINVAL;
    // A signal that came under the old mask is delivered under it.
    const SignalSet mask = by_way[call.integer(0)];
    const SignalSet for_host = mask & ~fault_signals;
    Call host_call{call.thread, SYS_rt_sigprocmask, {SIG_SETMASK, as_word(&for_host), 0, sizeof mask}};
    if (const long result = host_call.run(); result != 0) return result;
    call.thread.signals.mask = mask & ~unblockable_signals;
    if (call.thread.signals.held != 0) set_program_mask(call.thread, mask);
  }
  return call[2] == 0 ? 0 : write_program(call[2], old);
}

long change_alternate_stack(Call& call) {
  const AlternateStack old = describe_alternate_stack(call.thread);
  if (call[0] != 0) {
    const std::optional<AlternateStack> stack = read_program<AlternateStack>(call[0]);
    const long result = stack ? set_alternate_stack(call.thread, *stack) : -EFAULT;
    if (failed(result)) return result;
  }
  return call[1] == 0 ? 0 : write_program(call[1], old);
}

/// For a call that waits under a mask of its own, to which `pointer` points.
long wait_under_mask(Call& call, Address& pointer) {
  const std::optional<SignalSet> mask = read_program<SignalSet>(pointer);
  if (!mask) return call.run();
  const SignalSet for_host = *mask & ~fault_signals;
  pointer = as_word(&for_host);
  const long result = call.run();
  if (result == -EINTR && (call.thread.attention & Thread::signal_arrived) != 0)
    call.thread.signals.waiting_mask = mask;
  return result;
}

long select_under_mask(Call& call) {
  auto pointer_and_size = read_program<std::array<uint64_t, 2>>(call[5]);
  if (!pointer_and_size) return call.run();
  call[5] = as_word(pointer_and_size->data());
  return wait_under_mask(call, pointer_and_size->front());
}

long pending_signals(Call& call) {
  const long result = call.run();
  if (result == 0) edit_program<SignalSet>(call[0], [&](SignalSet& pending) { pending |= call.thread.signals.held; });
  return result;
}

}  // namespace

Answer signal_call(Call& call) {
  switch (call.number) {
    case SYS_rt_sigaction:
      return change_action(call);
    case SYS_rt_sigprocmask:
      return change_mask(call);
    case SYS_rt_sigpending:
      return pending_signals(call);
    case SYS_sigaltstack:
      return change_alternate_stack(call);
    case SYS_rt_sigsuspend:
      return wait_under_mask(call, call[0]);
    case SYS_ppoll:
      return wait_under_mask(call, call[3]);
    case SYS_epoll_pwait:
    case SYS_epoll_pwait2:
      return wait_under_mask(call, call[4]);
    case SYS_pselect6:
      return select_under_mask(call);
    default:
      return std::nullopt;
  }
}

}  // namespace whittle::engine
