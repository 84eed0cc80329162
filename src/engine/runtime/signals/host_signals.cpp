#include "engine/runtime/signals/host_signals.h"

#include <bit>

#include "engine/runtime/signals/handler.h"
#include "engine/runtime/system/routines.h"

namespace whittle::engine {
namespace {

void set_host_action(int signal, const SignalAction& action) {
  kernel(SYS_rt_sigaction, signal, &action, nullptr, sizeof(SignalSet));
}

void set_host_mask(SignalSet mask) { kernel(SYS_rt_sigprocmask, SIG_SETMASK, &mask, nullptr, sizeof mask); }

}  // namespace

// A signal that will kill the process comes to the runtime too, so that the counts are exact to the last instruction.
void install_action(int signal, const SignalAction& action) {
  const bool is_harmless =
      action.handler == SignalAction::ignore ||
      (action.handler == SignalAction::default_action && contains(ignored_by_default | stopping_by_default, signal));
  const uint64_t kept_flags = action.flags & (SA_RESTART | SA_NOCLDSTOP | SA_NOCLDWAIT);
  if (is_harmless && !contains(fault_signals, signal)) return set_host_action(signal, {action.handler, kept_flags});
  set_host_action(signal, {.handler = label(whittle_signal_handler),
                           .flags = kept_flags | SA_SIGINFO | SA_ONSTACK | SignalAction::has_restorer,
                           .restorer = label(whittle_return_from_signal),
                           .mask = ~SignalSet{0}});
}

void start_signals(Thread& thread) {
  kernel(SYS_rt_sigprocmask, SIG_BLOCK, nullptr, &thread.signals.mask, sizeof(SignalSet));
  for (int signal = 1; signal <= signal_count; ++signal) {
    if (contains(unblockable_signals, signal)) continue;
    SignalAction& action = thread.process().actions[signal];
    kernel(SYS_rt_sigaction, signal, nullptr, &action, sizeof(SignalSet));
    if (action.handler != SignalAction::ignore || contains(fault_signals, signal)) install_action(signal, action);
  }
  set_program_mask(thread, thread.signals.mask);
}

// Only for the fault signals does the kernel's state differ in what an exec keeps.
void hand_over_signals(Thread& thread) {
  for (int signal = 1; signal <= signal_count; ++signal) {
    const SignalAction& action = thread.process().actions[signal];
    if (contains(fault_signals, signal) && action.handler == SignalAction::ignore) set_host_action(signal, action);
  }
  if ((thread.signals.mask & fault_signals) != 0) set_host_mask(thread.signals.mask);
}

void take_back_signals(Thread& thread) {
  for (int signal = 1; signal <= signal_count; ++signal) {
    if (contains(fault_signals, signal)) install_action(signal, thread.process().actions[signal]);
  }
  set_program_mask(thread, thread.signals.mask);
}

void set_program_mask(Thread& thread, SignalSet mask) {
  ThreadSignals& signals = thread.signals;
  signals.mask = mask & ~unblockable_signals;
  set_host_mask(mask & ~fault_signals);
  // A fault signal that the runtime held back for the program is sent again once the program unblocks it.
  while ((signals.arrived.held & ~signals.mask) != 0) {
    const int signal = std::countr_zero(signals.arrived.held & ~signals.mask) + 1;
    signals.arrived.held &= ~signal_bit(signal);
    kernel(SYS_tgkill, thread.process().identity.pid, thread.identity.tid, signal);
  }
}

void block_all_signals() { set_host_mask(~SignalSet{0}); }

void raise_fatally(int pid, int tid, int signal) {
  set_host_action(signal, {});
  kernel(SYS_tgkill, pid, tid, signal);
  set_host_mask(~signal_bit(signal));
}

}  // namespace whittle::engine
