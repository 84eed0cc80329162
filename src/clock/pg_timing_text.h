#pragma once

// The layouts of PostgreSQL's pg_test_timing, for the scripts that read them.

#include <string>

#include "clock/clock_sample.h"
#include "clock/cpu_counter.h"

namespace whittle::clock {

/// Versions 15 to 18 all have the layout of 15.
enum class PgLayout { pg15, pg19 };

std::string pg_opening(PgLayout layout, double seconds);

/// `sample` must be one of `monotonic_clock_in_microseconds`.
std::string pg15_results(const ClockSample& sample);

std::string pg19_results(const ClockSample& sample, double cutoff_percent);

/// What version 19 ends with; `usable` is nothing if its server could not use the TSC.
std::string pg19_tsc_summary(const std::optional<CpuCounter>& usable, const std::string& kernel_source);

std::string pg_time_warp(PgLayout layout, double step_back_ns);

}  // namespace whittle::clock
