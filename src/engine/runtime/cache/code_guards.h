#pragma once

// Spares hot generated code its comparisons. A page of private, anonymous memory is *guarded* once they have cost
// enough there: it is write-protected behind the program's back, if the program could write to it, and the checks of
// its bytes are switched off. Before anything changes it, the guard is *lifted*: they are switched on again, and the
// page becomes writable. No translation is made or dropped for either, and no thread leaves its block.
//
// Who would change the page    How the guard is lifted first
//   the program or the runtime   the store faults, and is tried again
//   the kernel, during a call    the thread claims the call's footprint (tasks/guarding.h)
//   the kernel, at any time      the call that allows it ends all guarding (syscalls/footprints.h)
//   another process of the run   that signals this one, and waits until the beacon is dark
//   anyone else                  it is not. The page's digest shows the change later, and the profile is incomplete
//
// A check is off only while each of its pages is guarded, and its bytes were found equal after that.

#include <atomic>
#include <map>
#include <optional>
#include <vector>

#include "engine/runtime/cache/fragment_map.h"
#include "engine/runtime/memory/address_space.h"
#include "engine/runtime/memory/footprint.h"

namespace whittle::engine {

/// It has a lock of its own, so any thread may call it, even from the signal handler.
class CodeGuards : public EndedByExec {
 public:
  /// While a space has any guard, the word at this address of it is `beacon_lit`.
  static constexpr Address beacon = layout::kernel_chosen[1].begin;
  static constexpr uint64_t beacon_lit = 0x6472'6175'6774'6877;
  /// A thread reports one comparison in so many. It is prime, so as not to keep step with a loop.
  static constexpr int checks_per_sample = 1021;

  /// Says what the threads' system calls have claimed.
  class Claims {
   public:
    [[nodiscard]] virtual bool overlap(AddressRange range) const = 0;

   protected:
    ~Claims() = default;
  };

  [[nodiscard]] bool may_guard(const Mapping& mapping) const;
  /// Whether a guard has ever been tried. A claim that was made before this said no will be respected.
  [[nodiscard]] bool is_in_use() const { return is_in_use_; }
  [[nodiscard]] bool has_guards() const { return guard_count_ != 0; }
  [[nodiscard]] bool has_given_up() const { return has_given_up_; }

  void add(std::span<const CheckSwitch> switches, const CodeView& code);
  /// For when the cache is cleared.
  void clear();

  /// Notes a sampled comparison of bytes in this page. Returns whether it is now worth guarding.
  bool sample(Address page);
  /// Needs the space lock, so that the mapping is as the kernel has it. It may decline.
  void guard(Address page, const Mapping& mapping, const FragmentMap& fragments, const Claims& claims);

  void lift(AddressRange range);
  /// Lifts all guards, and makes no more until an exec.
  void give_up();
  /// For a store to `address` that was denied. Returns whether a guard may be the reason, and then there is none now.
  /// Each thread has its own `lifts_seen`.
  bool lift_for_store(Address address, uint64_t& lifts_seen);
  /// The kernel writes to a thread's futexes as it ends. So there are no new guards until this one has gone.
  void await_end_of(int pid, int tid);

  void after_fork(const Clone& /*clone*/) { ending_threads_.clear(); }

 private:
  struct Check {
    Address address;
    CacheAddress jump;
    uint32_t on;        ///< The jump's first four bytes.
    uint32_t expected;  ///< Where its bytes are in `expected_`.
    uint8_t size;
  };
  struct Page {
    std::vector<Check> checks;  ///< One that has bytes in two pages is in both.
    uint32_t samples = 0;
    uint8_t setbacks = 0;  ///< Each doubles the samples that the next guard takes.
    bool is_guarded = false;
    bool is_protected = false;  ///< The program believes that it can write to it.
    int64_t guarded_at = 0;
    std::optional<uint64_t> digest;
  };
  struct EndingThread {
    int pid;
    int tid;
  };

  [[nodiscard]] bool is_guarded(Address page) const;
  void switch_off_if_safe(const Check& check);
  bool light_beacon();
  void update_beacon();
  void forget_ended_threads();
  void lift_locked(AddressRange range);
  bool try_to_lift(AddressRange range);
  void switch_on(Address address, Page& page);
  bool unprotect(AddressRange range);

  std::map<Address, Page> pages_;
  std::vector<uint8_t> expected_;
  std::vector<EndingThread> ending_threads_;
  std::atomic<uint64_t>* beacon_word_ = nullptr;
  uint64_t lifts_ = 0;  ///< Of pages that were protected.
  std::atomic<uint32_t> guard_count_ = 0;
  std::atomic<bool> is_in_use_ = false;
  std::atomic<bool> has_given_up_ = false;
};

}  // namespace whittle::engine
