#pragma once

#include <array>
#include <atomic>
#include <csignal>
#include <optional>
#include <utility>

#include "engine/runtime/counting/heap_state.h"
#include "engine/runtime/tasks/position.h"

namespace whittle::engine {

constexpr int signal_count = 64;
using SignalSet = uint64_t;
constexpr SignalSet signal_bit(int signal) { return SignalSet{1} << (signal - 1); }
constexpr bool contains(SignalSet set, int signal) { return (set & signal_bit(signal)) != 0; }

/// The runtime needs these itself, so they are never really blocked or ignored.
constexpr SignalSet fault_signals =
    signal_bit(SIGSEGV) | signal_bit(SIGBUS) | signal_bit(SIGILL) | signal_bit(SIGFPE) | signal_bit(SIGTRAP);
constexpr SignalSet unblockable_signals = signal_bit(SIGKILL) | signal_bit(SIGSTOP);

/// One thread makes another look at its attention by sending it this signal with this code. The program never sees it.
constexpr int poke_signal = SIGFPE;
constexpr int poke_code = -0x7768;

/// The kernel's `struct sigaction`.
struct SignalAction {
  static constexpr Address default_action{0};
  static constexpr Address ignore{1};
  static constexpr uint64_t has_restorer = 0x0400'0000;

  Address handler = default_action;
  uint64_t flags = 0;
  Address restorer{};
  SignalSet mask = 0;

  [[nodiscard]] bool has_handler() const { return handler != default_action && handler != ignore; }
};

/// The program's actions, by signal number. The kernel itself carries through an exec which signals are ignored.
struct SignalActions : KeptByFork, EndedByExec {
  std::array<SignalAction, signal_count + 1> by_number{};

  SignalAction& operator[](int signal) { return by_number[signal]; }
};

struct Signal {
  siginfo_t info;
  uint64_t trap_number = 0;
  uint64_t error_code = 0;
  Address fault_address{};
};

struct AlternateStack {
  static constexpr int auto_disarm = static_cast<int>(1U << 31);

  Address base{};
  int flags = SS_DISABLE;
  uint64_t size = 0;

  [[nodiscard]] bool holds(Address stack_pointer) const {
    return (flags & auto_disarm) == 0 && stack_pointer > base && stack_pointer - base <= size;
  }
};
static_assert(sizeof(AlternateStack) == sizeof(stack_t));

/// Fault signals that were sent while the program blocked them. Like the kernel, this keeps the first of each number
/// that was for the thread, and the first that was for the process.
class HeldSignals {
 public:
  [[nodiscard]] SignalSet set() const { return set_; }

  void add(const siginfo_t& info) {
    siginfo_t& place = infos_[info.si_signo][info.si_code == SI_TKILL ? 0 : 1];
    if (place.si_signo == 0) place = info;
    set_ |= signal_bit(info.si_signo);
  }

  /// Removes those of `wanted`, and calls `use` with each.
  template <typename Use>
  void take(SignalSet wanted, Use use) {
    for (int signal = 1; signal <= SIGSEGV; ++signal) {
      if (!contains(set_ & wanted, signal)) continue;
      set_ &= ~signal_bit(signal);
      for (const siginfo_t& info : std::exchange(infos_[signal], {})) {
        if (info.si_signo != 0) use(info);
      }
    }
  }
  void drop(SignalSet unwanted) {
    take(unwanted, [](const siginfo_t& /*info*/) {});
  }

 private:
  static_assert(fault_signals < signal_bit(SIGSEGV + 1));
  SignalSet set_ = 0;
  std::array<std::array<siginfo_t, 2>, SIGSEGV + 1> infos_{};
};

/// What the runtime's handler has noted, for the thread to act on when it is next in the runtime.
struct ArrivedSignals {
  std::optional<Signal> fault;
  std::array<siginfo_t, 16> queue;  ///< A ring.
  std::atomic<uint32_t> queued = 0;
  uint32_t delivered = 0;
  HeldSignals held;
  std::atomic<bool> disturbed = false;  ///< A signal came that the program is not to notice.
  CacheAddress interrupted_at = CacheAddress::none;
};

/// The handler single-steps a thread through code that the translator added.
struct Stepping {
  bool is_on = false;
  bool over_pushf = false;               ///< The step will push the trap flag, which the program must not see.
  bool without_alignment_check = false;  ///< That flag is off for this one step.
};

struct ThreadSignals {
  SignalSet mask = 0;  ///< As the program sees it.
  /// The mask of a `sigsuspend` or the like that a signal has just ended.
  std::optional<SignalSet> waiting_mask;
  /// The mask that a system call which is under way is putting in place of `mask`.
  std::optional<SignalSet> mask_in_call;
  AlternateStack alternate_stack;
  ArrivedSignals arrived;
  Stepping stepping;
  uint64_t lifts_seen = 0;  ///< For `CodeGuards::lift_for_store`.

  /// Where a handler's frame will return to. One that is left by `siglongjmp` is in time overwritten.
  struct Interruption {
    Address frame{};
    Address pc{};
    Reentry reentry;
    uint64_t call_site = 0;  ///< The signal may have come between a call and the function's start.
    std::optional<ThreadHeap::Allocation> allocation;  ///< The handler's calls are not the allocator's.
  };
  std::array<Interruption, 4> interruptions;  ///< Of the innermost handlers.

  /// A child has no pending signals. Only held ones can be there: no fork starts while another awaits delivery.
  void after_fork(const Clone& /*clone*/) { arrived.held.drop(fault_signals); }
  void inherit(const ThreadSignals& parent, const Clone& clone) {
    mask = parent.mask;
    if (clone.has(CLONE_VFORK)) alternate_stack = parent.alternate_stack;
  }
  /// The kernel's own mask blocks everything until the new runtime has its handlers.
  void carry_over(ExecArchive& archive) { archive.carry(mask); }
};

}  // namespace whittle::engine
