// The runtime's own signal handler. It runs on a stack of its own, with every signal blocked.

#include <ucontext.h>

#include <bit>
#include <utility>

#include "engine/runtime/dispatch.h"
#include "engine/runtime/glue.h"
#include "engine/runtime/placed_fragments.h"
#include "engine/runtime/signals/signals.h"
#include "engine/runtime/simulate/simulation.h"
#include "engine/runtime/system/kernel.h"
#include "engine/runtime/system/refusal.h"

namespace whittle::engine {
namespace {

constexpr greg_t trap_flag = 0x100;
constexpr greg_t zero_flag = 0x40;
constexpr SignalSet harmless_by_default = signal_bit(SIGCHLD) | signal_bit(SIGURG) | signal_bit(SIGWINCH) |
                                          signal_bit(SIGCONT) | signal_bit(SIGTSTP) | signal_bit(SIGTTIN) |
                                          signal_bit(SIGTTOU);

class Arrived {
 public:
  Arrived(const siginfo_t& info, ucontext_t& context) : info_(info), context_(context) {}

  void handle() {
    const bool is_fault = info_.si_code > 0 && (fault_signals & signal_bit(info_.si_signo)) != 0;
    if (is_fault && info_.si_signo == SIGTRAP && info_.si_code == TRAP_TRACE && signals_.stepping) return stepped();
    is_fault ? fault() : asynchronous();
  }

 private:
  greg_t& reg(int which) { return context_.uc_mcontext.gregs[which]; }
  Address rip() { return reg(REG_RIP); }
  bool is_between(void (*first)(), void (*end)()) { return rip() >= label(first) && rip() < label(end); }
  void go_to(void (*routine)()) { reg(REG_RIP) = static_cast<greg_t>(label(routine)); }
  bool is_on_programs_side() {
    return is_in_cache(rip()) || is_between(whittle_lookup_begin, whittle_lookup_end) ||
           is_between(whittle_stepped_begin, whittle_stepped_end);
  }
  const Mark* mark() { return is_in_cache(rip()) ? mark_at(static_cast<CacheAddress>(rip())) : nullptr; }

  void stop_stepping() {
    if (signals_.stepping) reg(REG_EFL) &= ~trap_flag;
    signals_.stepping = false;
  }

  void enter_runtime() {
    stop_stepping();
    signals_.interrupted_at = static_cast<CacheAddress>(rip());
    Slot<SLOT_EXIT>::set(as_word(&interrupted_exit));
    go_to(whittle_enter);
  }

  void steer() {
    if (is_on_programs_side()) {
      const Mark* here = mark();
      if (here != nullptr && (here->flags & Mark::stoppable) != 0) return enter_runtime();
      constexpr uint8_t pushf = 0x9c;
      signals_.stepping = true;
      signals_.stepped_over_pushf = *reinterpret_cast<const uint8_t*>(rip()) == pushf;
      reg(REG_EFL) |= trap_flag;
      return;
    }
    stop_stepping();
    if (is_between(whittle_resume_begin, whittle_resume_end)) go_to(whittle_resume_begin);
    if (rip() >= label(whittle_guard_begin) && rip() <= label(whittle_guard_last)) go_to(whittle_call_not_started);
  }

  void stepped() {
    if (signals_.stepped_over_pushf) *reinterpret_cast<greg_t*>(reg(REG_RSP)) &= ~trap_flag;
    if (std::exchange(signals_.stepped_unchecked, false)) reg(REG_EFL) |= ALIGNMENT_CHECK;
    thread_.attention != 0 ? steer() : stop_stepping();
  }

  /// Added code does not keep to the alignment that a program may ask to have checked, as Java does for a moment.
  bool is_misaligned_added_code(const Mark* here) {
    if (info_.si_signo != SIGBUS || info_.si_code != BUS_ADRALN) return false;
    return here == nullptr || (here->flags & Mark::checking) != 0 ||
           (here->run != 0 && value(here->code) + here->run == rip());
  }

  void step_unchecked() {
    signals_.stepping = signals_.stepped_unchecked = true;
    signals_.stepped_over_pushf = false;
    reg(REG_EFL) = (reg(REG_EFL) & ~ALIGNMENT_CHECK) | trap_flag;
  }

  void asynchronous() {
    const int signal = info_.si_signo;
    const bool is_fault_signal = (fault_signals & signal_bit(signal)) != 0;
    const bool is_poke = signal == poke_signal && info_.si_code == poke_code;
    if (!is_poke && is_fault_signal && (signals_.mask & signal_bit(signal)) != 0) {
      signals_.held |= signal_bit(signal);
      signals_.disturbed = true;
    } else if (is_poke || thread_.process->actions[signal].handler == SignalAction::ignore) {
      signals_.disturbed = true;
    } else if (signals_.arrived - signals_.delivered < signals_.arrivals.size()) {
      signals_.arrivals[signals_.arrived++ % signals_.arrivals.size()] = info_;
      thread_.attention |= Thread::signal_arrived;
      // The kernel keeps the next one until this has its frame.
      context_.uc_sigmask.__val[0] = ~fault_signals;
    }
    if (thread_.attention != 0 && !signals_.stepped_unchecked) steer();
  }

  void fault() {
    if (rip() == label(whittle_checked_copy_access)) return go_to(whittle_checked_copy_end);
    const auto address = reinterpret_cast<Address>(info_.si_addr);
    if (thread_.simulation != nullptr && thread_.simulation->is_end_of_buffer(address) && is_on_programs_side()) {
      return thread_.simulation->empty_full_buffer(thread_, std::span(context_.uc_mcontext.gregs, REG_RSP));
    }
    if (info_.si_signo == SIGTRAP && info_.si_code == TRAP_TRACE) {
      refuse(text(thread_.process->name, " single-steps itself with the trap flag, which the engine cannot follow"));
    }
    const Mark* here = mark();
    if (is_misaligned_added_code(here)) return step_unchecked();
    if (here == nullptr) broken(text("signal ", info_.si_signo, " at 0x", Hex{rip()}, " for 0x", Hex{address}));
    if ((here->flags & Mark::checking) != 0) return fail_comparison();
    if ((here->flags & Mark::clock_lent) != 0) reg(REG_R10) = static_cast<greg_t>(thread_.simulation->tables().clock);
    signals_.fault = {info_, static_cast<uint64_t>(reg(REG_TRAPNO)), static_cast<uint64_t>(reg(REG_ERR)),
                      static_cast<Address>(reg(REG_CR2))};
    thread_.attention |= Thread::signal_arrived;
    enter_runtime();
  }

  /// Code that can no longer be read has changed. Goes on at the `jne` after the `cmp [rcx+n], ...` that faulted.
  void fail_comparison() {
    const auto* code = reinterpret_cast<const uint8_t*>(rip());
    const bool is_wide = code[0] == 0x48;
    const bool has_displacement = (code[is_wide ? 2 : 1] >> 6) != 0;
    const bool has_long_constant = code[0] == 0x81;
    reg(REG_RIP) += 3 + (has_displacement ? 1 : 0) + (has_long_constant ? 3 : 0);
    reg(REG_EFL) &= ~zero_flag;
  }

  const siginfo_t& info_;
  ucontext_t& context_;
  Thread& thread_ = this_thread();
  ThreadSignals& signals_ = thread_.signals;
};

void set_host_action(int signal, const SignalAction& action) {
  kernel(SYS_rt_sigaction, signal, &action, nullptr, sizeof(SignalSet));
}
void set_host_mask(SignalSet mask) { kernel(SYS_rt_sigprocmask, SIG_SETMASK, &mask, nullptr, sizeof mask); }

}  // namespace

void whittle_on_signal(int /*signal*/, siginfo_t* info, void* context) {
  Arrived(*info, *static_cast<ucontext_t*>(context)).handle();
}

// A signal that will kill the process comes to the runtime too, so that the counts are exact to the last instruction.
void install_action(int signal, const SignalAction& action) {
  const bool is_fault_signal = (fault_signals & signal_bit(signal)) != 0;
  const bool needs_nothing =
      action.handler == SignalAction::ignore ||
      (action.handler == SignalAction::default_action && (harmless_by_default & signal_bit(signal)) != 0);
  const uint64_t kept_flags = action.flags & (SA_RESTART | SA_NOCLDSTOP | SA_NOCLDWAIT);
  if (needs_nothing && !is_fault_signal) return set_host_action(signal, {action.handler, kept_flags});
  set_host_action(signal,
                  {label(whittle_signal_handler), kept_flags | SA_SIGINFO | SA_ONSTACK | SignalAction::has_restorer,
                   label(whittle_return_from_signal), ~SignalSet{0}});
}

void start_signals(Thread& thread) {
  use_signal_stack(thread);
  kernel(SYS_rt_sigprocmask, SIG_BLOCK, nullptr, &thread.signals.mask, sizeof(SignalSet));
  for (int signal = 1; signal <= signal_count; ++signal) {
    if ((unblockable_signals & signal_bit(signal)) != 0) continue;
    SignalAction& action = thread.process->actions[signal];
    kernel(SYS_rt_sigaction, signal, nullptr, &action, sizeof(SignalSet));
    if (action.handler != SignalAction::ignore || (fault_signals & signal_bit(signal)) != 0)
      install_action(signal, action);
  }
  set_program_mask(thread, thread.signals.mask);
}

void hand_over_signals(Thread& thread) {
  for (int signal = 1; signal <= signal_count; ++signal) {
    const SignalAction& action = thread.process->actions[signal];
    if ((fault_signals & signal_bit(signal)) != 0 && action.handler == SignalAction::ignore)
      set_host_action(signal, action);
  }
  if ((thread.signals.mask & fault_signals) != 0) set_host_mask(thread.signals.mask);
}

void start_signals_again(Thread& thread) {
  for (int signal = 1; signal <= signal_count; ++signal) {
    if ((fault_signals & signal_bit(signal)) != 0) install_action(signal, thread.process->actions[signal]);
  }
  set_program_mask(thread, thread.signals.mask);
}

void set_program_mask(Thread& thread, SignalSet mask) {
  ThreadSignals& signals = thread.signals;
  signals.mask = mask & ~unblockable_signals;
  set_host_mask(mask & ~fault_signals);
  for (SignalSet released = 0; (released = signals.held & ~signals.mask) != 0;) {
    const int signal = std::countr_zero(released) + 1;
    signals.held &= ~signal_bit(signal);
    kernel(SYS_tgkill, thread.process->pid, thread.tid, signal);
  }
}

void block_all_signals() { set_host_mask(~SignalSet{0}); }

}  // namespace whittle::engine
