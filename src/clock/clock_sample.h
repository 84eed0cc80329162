#pragma once

#include <optional>

#include "clock/clock.h"

namespace whittle::clock {

/// A good clock costs less than this to read, and has more than this share of its differences under 1 µs.
constexpr double good_read_ns = 100;
constexpr double good_share_under_microsecond = 0.9;

/// What reading a clock again and again showed.
struct ClockSample {
  uint64_t reads = 0;
  double ns_per_read = 0;                  ///< Leaves out the time in which other work had the CPU.
  double ns_per_read_with_preemption = 0;  ///< The elapsed time over the reads.
  std::optional<double> step_ns;           ///< Nothing if the clock never advanced.
  DifferenceCounts differences_ns;
  uint64_t backwards = 0;
  double largest_step_back_ns = 0;

  [[nodiscard]] double share_under_microsecond() const;
  /// Whether other work had the CPU for enough of the time to distort an average.
  [[nodiscard]] bool was_preempted() const { return ns_per_read_with_preemption > 1.2 * ns_per_read; }
};

/// Reads `clock` for `seconds`, or until Ctrl-C.
ClockSample sample_clock(const Clock& clock, const ReferenceClock& reference, double seconds);

/// A reading of a clock, and when it was taken by the reference clock.
struct DatedReading {
  int64_t reading = 0;
  int64_t reference_ns = 0;
  int64_t uncertainty_ns = 0;
};

/// The most exact of several tries.
DatedReading take_dated_reading(const Clock& clock, const ReferenceClock& reference);

}  // namespace whittle::clock
