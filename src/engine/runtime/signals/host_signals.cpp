#include "engine/runtime/signals/host_signals.h"

#include "engine/runtime/signals/handler.h"
#include "engine/runtime/system/nanoseconds.h"
#include "engine/runtime/system/refusal.h"
#include "engine/runtime/system/routines.h"

namespace whittle::engine {
namespace {

void set_host_action(int signal, const SignalAction& action) {
  kernel(SYS_rt_sigaction, signal, &action, nullptr, sizeof(SignalSet));
}

void set_host_mask(SignalSet mask) { kernel(SYS_rt_sigprocmask, SIG_SETMASK, &mask, nullptr, sizeof mask); }

bool is_left_to_kernel(int signal, const SignalAction& action) {
  const bool is_harmless =
      action.handler == SignalAction::ignore ||
      (action.handler == SignalAction::default_action && contains(ignored_by_default | stopping_by_default, signal));
  return is_harmless && !contains(fault_signals, signal);
}

/// Blocks the held signals among `wanted` in the kernel, and makes them pending there.
void give_back_held_signals(Thread& thread, SignalSet wanted) {
  wanted &= thread.signals.arrived.held.set();
  if (wanted == 0) return;
  kernel(SYS_rt_sigprocmask, SIG_BLOCK, &wanted, nullptr, sizeof wanted);
  const ProcessIdentity& process = thread.process().identity;
  thread.signals.arrived.held.take(wanted, [&](const siginfo_t& info) {
    if (info.si_code != SI_TKILL && process.threads_started == 1) {
      kernel(SYS_rt_sigqueueinfo, process.pid, info.si_signo, &info);
    } else {
      kernel(SYS_rt_tgsigqueueinfo, process.pid, thread.identity.tid, info.si_signo, &info);
    }
  });
}

// A signal that will kill the process comes to the runtime too, so that the counts are exact to the last instruction.
SignalAction host_action_for(int signal, const SignalAction& action) {
  const uint64_t kept_flags = action.flags & (SA_RESTART | SA_NOCLDSTOP | SA_NOCLDWAIT);
  if (is_left_to_kernel(signal, action)) return {action.handler, kept_flags};
  return {.handler = label(whittle_signal_handler),
          .flags = kept_flags | SA_SIGINFO | SA_ONSTACK | SignalAction::has_restorer,
          .restorer = label(whittle_return_from_signal),
          .mask = ~SignalSet{0}};
}

}  // namespace

void install_action(int signal, const SignalAction& action) {
  set_host_action(signal, host_action_for(signal, action));
}

// Setting an action that ignores a signal, even the one that it has, would discard it if it is pending. So where that
// is expected the action is only read. For the others, one call both reads and replaces it.
void start_signals(Thread& thread, SignalSet ignored) {
  for (int signal = 1; signal <= signal_count; ++signal) {
    if (contains(unblockable_signals, signal)) continue;
    const SignalAction expected{contains(ignored, signal) ? SignalAction::ignore : SignalAction::default_action};
    const bool replaces = !is_left_to_kernel(signal, expected);
    const SignalAction ours = host_action_for(signal, expected);
    SignalAction& action = thread.process().actions[signal];
    kernel(SYS_rt_sigaction, signal, replaces ? &ours : nullptr, &action, sizeof(SignalSet));
    if (replaces == is_left_to_kernel(signal, action)) install_action(signal, action);
  }
  set_program_mask(thread, thread.signals.mask);
}

SignalSet ignored_signals(Process& process) {
  SignalSet ignored = 0;
  for (int signal = 1; signal <= signal_count; ++signal) {
    if (process.actions[signal].handler == SignalAction::ignore) ignored |= signal_bit(signal);
  }
  return ignored;
}

// Only for the fault signals does the kernel's state differ in what an exec keeps.
void hand_over_signals(Thread& thread) {
  for (int signal = 1; signal <= signal_count; ++signal) {
    const SignalAction& action = thread.process().actions[signal];
    if (contains(fault_signals, signal) && action.handler == SignalAction::ignore) set_host_action(signal, action);
  }
  if ((thread.signals.mask & fault_signals) != 0) set_host_mask(thread.signals.mask);
  give_back_held_signals(thread, fault_signals);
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
  give_back_held_signals(thread, ~mask);
  set_host_mask(mask & ~fault_signals);
}

PendingAsNatively::PendingAsNatively(Thread& thread, SignalSet mask_in_call)
    : thread_(thread), given_back_(thread.signals.arrived.held.set()) {
  give_back_held_signals(thread, given_back_);
  thread.signals.mask_in_call = mask_in_call;
}

PendingAsNatively::~PendingAsNatively() {
  ThreadSignals& signals = thread_.signals;
  signals.mask_in_call.reset();
  // The call's mask may have held back a signal that the thread's own lets in.
  const SignalSet due = signals.arrived.held.set() & ~signals.mask;
  give_back_held_signals(thread_, due);
  if ((given_back_ | due) != 0) kernel(SYS_rt_sigprocmask, SIG_UNBLOCK, &fault_signals, nullptr, sizeof fault_signals);
}

void hold_back_signals() { set_host_mask(~fault_signals); }

bool let_signal_in(Thread& thread, SignalSet mask) {
  if (thread.attention.has(Attention::signal_arrived)) return true;
  constexpr timespec no_time{};
  const SignalSet for_host = mask & (~fault_signals | thread.signals.arrived.held.set());
  const PendingAsNatively pending(thread, mask);
  kernel(SYS_ppoll, nullptr, 0, &no_time, &for_host, sizeof for_host);
  return thread.attention.has(Attention::signal_arrived);
}

void block_all_signals() { set_host_mask(~SignalSet{0}); }

void note_sent_signal(int signal, int code, int sender) {
  auto& sent = header().sent_signals;
  if (code != SI_USER || std::cmp_greater_equal(signal, sent.size())) return;
  if (kernel(SYS_getppid) != header().launcher_pid) return;
  sent[signal] = {sender, static_cast<uint32_t>(real_time(CLOCK_MONOTONIC) / 1'000'000)};
}

void raise_fatally(int pid, int tid, int signal) {
  set_host_action(signal, {});
  kernel(SYS_tgkill, pid, tid, signal);
  set_host_mask(~signal_bit(signal));
}

}  // namespace whittle::engine
