#pragma once

#include "clock/pg_timing_text.h"

namespace whittle::clock {

constexpr double default_clock_seconds = 3;
constexpr double default_cutoff_percent = 99.99;

struct PgTimingRun {
  PgLayout layout = PgLayout::pg15;
  double seconds = default_clock_seconds;
  double cutoff_percent = default_cutoff_percent;
  /// Behave as pg_test_timing itself does: spend `seconds` on each clock rather than on all, and print no warnings.
  bool strict = false;
};

/// Runs pg_test_timing's tests and prints each as it ends. Returns the exit status.
int run_in_pg_layout(const PgTimingRun& run);

}  // namespace whittle::clock
