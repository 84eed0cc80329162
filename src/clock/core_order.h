#pragma once

// Do the cores agree on the time? Two threads, each pinned to a core, keep publishing their readings. A thread that
// sees the other's reading and only then reads the clock must get a time no earlier. If it does, its core is behind.

#include <optional>
#include <vector>

#include "clock/clock.h"

namespace whittle::clock {

struct CoreOrder {
  size_t cores = 0;
  uint64_t handoffs = 0;  ///< Readings that one core took and another compared with its own.
  uint64_t backwards = 0;
  double largest_skew_ns = 0;
  // These two CPUs had the largest skew.
  int cpu_behind = 0;
  int cpu_ahead = 0;
  /// A skew shows only if it exceeds the time that a hand-off takes. This is the quickest one of the slowest pair.
  double visible_skew_ns = 0;
};

/// Tests each of `cpus` against the first. Nothing if no two of them could be tested.
std::optional<CoreOrder> test_core_order(const Clock& clock, const ReferenceClock& reference,
                                         const std::vector<int>& cpus, double seconds);

}  // namespace whittle::clock
