#pragma once

// The layouts of PostgreSQL's pg_test_timing, for the scripts that read them.

#include <string>

#include "clock/clock_sample.h"
#include "clock/cpu_counter.h"

namespace whittle {

/// Version 15's lasted until 18.
enum class PgLayout { pg15, pg19 };

std::string pg_opening(PgLayout layout, double seconds);

/// For a sample of `monotonic_clock_in_microseconds`.
std::string pg15_results(const timing::ClockSample& sample);

std::string pg19_results(const timing::ClockSample& sample, double cutoff_percent);

/// What version 19 ends with; `usable` is nothing if its server could not use the TSC.
std::string pg19_tsc_summary(const std::optional<timing::CpuCounter>& usable, const std::string& kernel_source);

std::string pg_time_warp(PgLayout layout, double step_back_ns);

}  // namespace whittle
