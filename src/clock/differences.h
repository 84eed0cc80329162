#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <vector>

namespace whittle::clock {

/// How often each difference between successive readings occurred, in rising order.
using DifferenceCounts = std::map<int64_t, uint64_t>;

/// Collects differences, in the clock's own units, cheaply enough to sit in the loop that is being timed.
class DifferenceTally {
 public:
  void add(int64_t difference) {
    if (static_cast<uint64_t>(difference) < small_limit) [[likely]] {
      ++small_[difference];
    } else {
      add_rare(difference);
    }
  }
  void add_step_back(int64_t size);

  [[nodiscard]] DifferenceCounts counts() const;
  [[nodiscard]] uint64_t steps_back() const { return steps_back_; }
  [[nodiscard]] int64_t largest_step_back() const { return largest_step_back_; }

 private:
  static constexpr uint64_t small_limit = 1 << 16;
  void add_rare(int64_t difference);

  std::vector<uint64_t> small_ = std::vector<uint64_t>(small_limit);
  DifferenceCounts large_;
  uint64_t steps_back_ = 0;
  int64_t largest_step_back_ = 0;
};

uint64_t total_of(const DifferenceCounts& counts);

/// The counts by bit length: index 0 holds the differences of 0, and index n those from 2^(n-1) to 2^n - 1.
/// It ends with the last one that is not empty.
std::vector<uint64_t> power_of_two_buckets(const DifferenceCounts& counts);

/// The smallest differences that together make up `percent` of all.
DifferenceCounts up_to_cutoff(const DifferenceCounts& counts, double percent);

/// The amount by which the clock really advances; nothing if it never did.
///
/// The smallest difference will not do, since a read takes longer than a good clock's step. But a clock that moves in
/// tens gives only differences near 20, 30, 40...: the step is the spacing of those clusters.
std::optional<double> true_step(const DifferenceCounts& counts);

}  // namespace whittle::clock
