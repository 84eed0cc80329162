#pragma once

#include <array>
#include <atomic>
#include <csignal>
#include <optional>

#include "engine/runtime/counting/counting_state.h"

namespace whittle::engine {

constexpr int signal_count = 64;
using SignalSet = uint64_t;
constexpr SignalSet signal_bit(int signal) { return SignalSet{1} << (signal - 1); }

/// The runtime needs these itself, so they are never really blocked or ignored.
constexpr SignalSet fault_signals =
    signal_bit(SIGSEGV) | signal_bit(SIGBUS) | signal_bit(SIGILL) | signal_bit(SIGFPE) | signal_bit(SIGTRAP);
constexpr SignalSet unblockable_signals = signal_bit(SIGKILL) | signal_bit(SIGSTOP);

/// How one thread tells another to look at its `attention`.
constexpr int poke_signal = SIGFPE;
constexpr int poke_code = -0x7768;

/// The kernel's `struct sigaction`.
struct SignalAction {
  static constexpr Address default_action = 0;
  static constexpr Address ignore = 1;
  static constexpr uint64_t has_restorer = 0x0400'0000;

  Address handler = default_action;
  uint64_t flags = 0;
  Address restorer = 0;
  SignalSet mask = 0;
};
using SignalActions = std::array<SignalAction, signal_count + 1>;

struct Signal {
  siginfo_t info;
  uint64_t trap_number = 0;
  uint64_t error_code = 0;
  Address fault_address = 0;
};

struct AlternateStack {
  static constexpr int auto_disarm = static_cast<int>(1U << 31);

  Address base = 0;
  int flags = SS_DISABLE;
  uint64_t size = 0;

  [[nodiscard]] bool holds(Address stack_pointer) const {
    return (flags & auto_disarm) == 0 && stack_pointer > base && stack_pointer - base <= size;
  }
};
static_assert(sizeof(AlternateStack) == sizeof(stack_t));

struct ThreadSignals {
  SignalSet mask = 0;  ///< As the program sees it.
  /// The mask of a `sigsuspend` or the like that a signal has just ended.
  std::optional<SignalSet> waiting_mask;
  AlternateStack alternate_stack;

  // The runtime's handler writes these.
  std::optional<Signal> fault;
  std::array<siginfo_t, 16> arrivals;
  std::atomic<uint32_t> arrived = 0;
  CacheAddress interrupted_at = CacheAddress::none;
  bool stepping = false;
  bool stepped_over_pushf = false;
  bool stepped_unchecked = false;
  std::atomic<bool> disturbed = false;  ///< A signal came that the program is not to notice.
  SignalSet held = 0;                   ///< Fault signals that were sent while the program blocked them.

  uint32_t delivered = 0;
  /// The innermost handlers' ways back. One that leaves by `siglongjmp` is simply overwritten.
  struct Interruption {
    Address frame = 0;
    Address pc = 0;
    Reentry reentry;
  };
  std::array<Interruption, 4> interruptions;
};

}  // namespace whittle::engine
