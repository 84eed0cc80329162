#pragma once

// `--repeat`: the same thing is measured several times, to see what varies.

#include <functional>
#include <optional>

#include "analysis/rollup/variation.h"
#include "measure/measure.h"

namespace whittle {

/// Calls `run_once` so many times. It returns that run's profile, or null to give up. The result is nothing after
/// giving up, and for a single run. Runs that differ have the last profile marked as not repeatable.
std::optional<Variation> repeat_runs(uint64_t times, const std::function<Profile*()>& run_once);

struct RepeatedMeasurement {
  Measurement last;  ///< Under several seeds, the median of the last set.
  std::optional<Variation> variation;
  std::optional<SeedVariation> seeds;
};

/// Runs a command under each of its seeds, as often as it is to be repeated, each time from the same place in its input
/// if that is a file. A run that is killed, or ends with another status than the first, is the last one and gets a
/// warning. `measure_once` is told that it makes the run `number`, counted from 1, of `runs`.
RepeatedMeasurement repeat_command(
    const RunOptions& options,
    const std::function<Measurement(const RunOptions&, uint64_t number, uint64_t runs)>& measure_once);

}  // namespace whittle
