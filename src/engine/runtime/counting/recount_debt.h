#pragma once

// A thread's instructions can be had in two ways. A recount adds up all its counters, which is slow but costs nothing
// between times. A running total is there at once, but slows all code a little, and starts with a clearing of the code
// cache. This says when the second has become the cheaper. Both give the same number, so only speed depends on it.

#include <algorithm>
#include <cstdint>

namespace whittle::engine {

/// What recounts have cost beyond what a running total would have. The unit is the time to add up one counter.
class RecountDebt {
 public:
  void add(int64_t cost) { debt_ += cost; }
  /// A running total would have slowed these instructions.
  void pay_with(int64_t instructions) { debt_ = std::max<int64_t>(debt_ - (instructions / instructions_per_unit), 0); }

  /// Whether the debt has passed the price of translating again the code that has so many counters.
  [[nodiscard]] bool is_due(int64_t counters) const {
    return debt_ / patience_ > price_of_clearing + (counters * price_per_counter);
  }
  /// A clearing that fails has waited for seconds, so the next try must be much further off.
  void postpone() { patience_ *= 8; }

 private:
  static constexpr int64_t instructions_per_unit = 32;
  static constexpr int64_t price_of_clearing = 1'000'000;
  static constexpr int64_t price_per_counter = 256;

  int64_t debt_ = 0;
  int64_t patience_ = 1;
};

}  // namespace whittle::engine
