#pragma once

// `--repeat`: the same thing is measured several times, to see what varies.

#include <functional>
#include <optional>

#include "analysis/rollup/variation.h"
#include "measure/measure.h"

namespace whittle {

/// Calls `run_once` with each number from 1 to `times`. It returns that run's profile, or null to give up.
/// The result is nothing after giving up, and for a single run.
std::optional<Variation> repeat_runs(uint64_t times, const std::function<const Profile*(uint64_t run)>& run_once);

struct RepeatedMeasurement {
  Measurement last;
  std::optional<Variation> variation;
};

/// Repeats a command, each time from the same place in its `input` if that is a file. A run that is killed, or ends
/// with another status than the first, is the last one and gets a warning.
RepeatedMeasurement repeat_command(uint64_t times, int input,
                                   const std::function<Measurement(uint64_t run)>& measure_once);

}  // namespace whittle
