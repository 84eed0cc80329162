#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "clock/clock_sample.h"
#include "clock/core_order.h"
#include "clock/cpu_counter.h"
#include "clock/system_clocks.h"

namespace whittle::clock {

/// How much faster than the reference a clock ran, in parts per million.
struct Drift {
  double ppm = 0;
  double uncertainty_ppm = 0;
};

struct ClockResult {
  Clock clock;
  ClockSample sample;
  std::optional<Drift> drift;
  std::optional<CoreOrder> across_cores;
  std::optional<bool> system_call;
};

struct ClockCheck {
  std::vector<ClockResult> clocks;  ///< The first, the monotonic clock, is the one that programs depend on.
  ClockSources sources;
  std::optional<CpuCounter> counter;
  bool interrupted = false;

  /// What EXPLAIN ANALYZE adds for each row at each plan node: a read before and a read after.
  [[nodiscard]] double ns_per_timed_row() const { return 2 * clocks.front().sample.ns_per_read; }
};

/// Hears which clock is next, and how many of how many are done.
using ClockProgress = std::function<void(size_t done, size_t total, const std::string& name)>;

/// Tests the clocks for `seconds` in all. After Ctrl-C it returns those that it has begun, always at least one.
std::vector<ClockResult> test_clocks(const std::vector<Clock>& clocks, const ReferenceClock& reference, double seconds,
                                     const ClockProgress& progress = {});

std::vector<std::string> machine_clock_names();

/// `test_clocks` on every clock of this machine, with what the kernel and the CPU say of them.
ClockCheck check_machine_clocks(double seconds, const ClockProgress& progress);

}  // namespace whittle::clock
