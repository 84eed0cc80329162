#pragma once

#include <optional>
#include <string>
#include <vector>

#include "clock/clock.h"

namespace whittle::clock {

/// CLOCK_MONOTONIC_RAW, asked of the kernel itself: no time daemon bends it, and no library stands in between.
int64_t kernel_time_ns();

/// CLOCK_MONOTONIC, which programs time things with.
Clock monotonic_clock();

/// The same with differences in whole microseconds, as pg_test_timing took them before version 19.
Clock monotonic_clock_in_microseconds();

/// Every clock that the kernel offers here, the monotonic one first.
std::vector<Clock> system_clocks();

struct ClockSources {
  std::string current;  ///< Empty where /sys does not say.
  std::vector<std::string> available;
};

ClockSources kernel_clock_sources();

/// Whether a read enters the kernel; nothing where that cannot be found out.
std::optional<bool> needs_system_call(const Clock& clock);

}  // namespace whittle::clock
