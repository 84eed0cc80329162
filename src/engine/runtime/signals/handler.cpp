#include "engine/runtime/signals/handler.h"

#include <ucontext.h>

#include <utility>

#include "engine/runtime/cache/glue.h"
#include "engine/runtime/signals/frames.h"
#include "engine/runtime/signals/host_signals.h"
#include "engine/runtime/tasks/guarding.h"

namespace whittle::engine {
namespace {

constexpr greg_t zero_flag = 0x40;

/// One signal, and the context that it interrupted. Changes to that take effect when the handler returns.
class Interrupted {
 public:
  Interrupted(const siginfo_t& info, ucontext_t& context) : info_(info), context_(context) {}

  void handle() {
    const bool is_fault = info_.si_code > 0 && contains(fault_signals, info_.si_signo);
    if (!is_fault) {
      on_sent_signal();
    } else if (is_single_step() && stepping_.is_on) {
      on_step();
    } else {
      on_fault();
    }
  }

 private:
  // ---- Where the thread is ----

  greg_t& reg(int which) { return context_.uc_mcontext.gregs[which]; }
  Address rip() { return static_cast<Address>(reg(REG_RIP)); }
  bool is_between(void (*first)(), void (*end)()) { return rip() >= label(first) && rip() < label(end); }
  void go_to(void (*routine)()) { reg(REG_RIP) = static_cast<greg_t>(label(routine)); }
  bool is_in_cache() { return published_code().layout.has_code_at(rip()); }
  bool is_on_programs_side() { return is_in_cache() || is_between(whittle_stepped_begin, whittle_stepped_end); }
  std::optional<Mark> mark() {
    return is_in_cache() ? published_code().fragments.mark_at(static_cast<CacheAddress>(rip())) : std::nullopt;
  }
  [[nodiscard]] bool is_single_step() const { return info_.si_signo == SIGTRAP && info_.si_code == TRAP_TRACE; }

  // ---- Steering it into the runtime ----

  void stop_stepping() {
    if (stepping_.is_on) reg(REG_EFL) &= ~trap_flag;
    stepping_.is_on = false;
  }

  void enter_runtime() {
    stop_stepping();
    arrived_.interrupted_at = static_cast<CacheAddress>(rip());
    Slot<SLOT_EXIT>::set(EXIT_INTERRUPTED);
    go_to(whittle_enter);
  }

  void steer() {
    if (is_on_programs_side()) {
      const std::optional<Mark> here = mark();
      if (here && here->has(Mark::stoppable)) return enter_runtime();
      constexpr uint8_t pushf = 0x9c;
      stepping_.is_on = true;
      stepping_.over_pushf = *pointer_to<uint8_t>(rip()) == pushf;
      reg(REG_EFL) |= trap_flag;
      return;
    }
    stop_stepping();
    if (is_between(whittle_resume_begin, whittle_resume_end)) go_to(whittle_resume_begin);
    if (rip() >= label(whittle_guard_begin) && rip() <= label(whittle_guard_last)) go_to(whittle_call_not_started);
  }

  void on_step() {
    if (stepping_.over_pushf) *reinterpret_cast<greg_t*>(reg(REG_RSP)) &= ~trap_flag;
    if (std::exchange(stepping_.without_alignment_check, false)) reg(REG_EFL) |= ALIGNMENT_CHECK;
    if (thread_.attention.is_wanted()) {
      steer();
    } else {
      stop_stepping();
    }
  }

  // ---- Signals that some task sent ----

  void on_sent_signal() {
    const int signal = info_.si_signo;
    const bool is_poke = contains(fault_signals, signal) && info_.si_code == poke_code;
    if (is_poke) heed_remote_writer();
    note_sent_signal(signal, info_.si_code, info_.si_pid);
    // The kernel cannot be made to keep a fault signal until an earlier signal has its frame, so that is done here.
    const bool must_wait = contains(thread_.signals.mask_in_call.value_or(thread_.signals.mask), signal) ||
                           arrived_.queued != arrived_.delivered;
    if (!is_poke && contains(fault_signals, signal) && must_wait) {
      arrived_.held.add(info_);
      arrived_.disturbed = true;
    } else if (is_poke || thread_.process().actions[signal].handler == SignalAction::ignore) {
      arrived_.disturbed = true;
    } else if (arrived_.queued - arrived_.delivered < arrived_.queue.size()) {
      arrived_.queue[arrived_.queued++ % arrived_.queue.size()] = info_;
      thread_.attention.reasons |= Attention::signal_arrived;
      // The kernel keeps further signals until this one has its frame.
      context_.uc_sigmask.__val[0] = ~fault_signals;
    }
    if (thread_.attention.is_wanted() && !stepping_.without_alignment_check) steer();
  }

  // ---- Faults ----

  void on_fault() {
    if (lifts_guard()) return;
    if (rip() == label(whittle_checked_copy_access)) return go_to(whittle_checked_copy_end);
    if (rip() == label(whittle_ask_for_steps)) {
      go_to(whittle_after_asking_for_steps);
      return steer();
    }
    const Address address = address_of(info_.si_addr);
    const std::span registers_but_rsp(context_.uc_mcontext.gregs, REG_RSP);
    if (is_on_programs_side() && thread_.meter.empty_trace_if_full(address, registers_but_rsp)) return;
    if (is_single_step()) refuse_single_stepping(thread_);
    const std::optional<Mark> here = mark();
    if (here && here->has(Mark::betting)) return lose_bet(*here);
    if (is_misaligned_added_code(here)) return step_without_alignment_check();
    if (!here) {
      invariant_broken(text("signal ", info_.si_signo, " at 0x", Hex{value(rip())}, " for 0x", Hex{value(address)}));
    }
    if (here->has(Mark::checking)) return fail_comparison(*here);

    // The way into the runtime expects the clock in its register, whose value for the program is safe in its home.
    if (here->has(Mark::clock_lent)) reg(REG_R10) = static_cast<greg_t>(thread_.meter.cache_tables().clock);
    arrived_.fault = {info_, static_cast<uint64_t>(reg(REG_TRAPNO)), static_cast<uint64_t>(reg(REG_ERR)),
                      static_cast<Address>(reg(REG_CR2))};
    thread_.attention.reasons |= Attention::signal_arrived;
    enter_runtime();
  }

  /// A store to guarded code, by the program or the runtime, is simply made again once the guard has been lifted.
  bool lifts_guard() {
    constexpr greg_t by_write = 2;
    return info_.si_signo == SIGSEGV && info_.si_code == SEGV_ACCERR && (reg(REG_ERR) & by_write) != 0 &&
           code_guards().is_in_use() &&
           code_guards().lift_for_store(address_of(info_.si_addr), thread_.signals.lifts_seen);
  }

  /// Added code does not keep to the alignment that a program may ask to have checked, as Java does for a moment.
  bool is_misaligned_added_code(const std::optional<Mark>& here) {
    if (info_.si_signo != SIGBUS || info_.si_code != BUS_ADRALN) return false;
    if (!here || here->has(Mark::checking)) return true;
    const bool is_just_past_programs_code = here->size != 0 && value(here->code) + here->size == value(rip());
    return is_just_past_programs_code;
  }

  void step_without_alignment_check() {
    stepping_ = {.is_on = true, .without_alignment_check = true};
    reg(REG_EFL) = (reg(REG_EFL) & ~ALIGNMENT_CHECK) | trap_flag;
  }

  /// Code that can no longer be read has changed, so the comparison ends as if it had found a difference.
  void fail_comparison(const Mark& comparison) {
    reg(REG_RIP) = value(comparison.code + comparison.detail);
    reg(REG_EFL) &= ~zero_flag;
  }

  void lose_bet(const Mark& bet) { reg(REG_RIP) = value(bet.code + bet.detail); }

  const siginfo_t& info_;
  ucontext_t& context_;
  Thread& thread_ = this_thread();
  ArrivedSignals& arrived_ = thread_.signals.arrived;
  Stepping& stepping_ = thread_.signals.stepping;
};

}  // namespace

void whittle_on_signal(int /*signal*/, siginfo_t* info, void* context) {
  Interrupted(*info, *static_cast<ucontext_t*>(context)).handle();
}

}  // namespace whittle::engine
