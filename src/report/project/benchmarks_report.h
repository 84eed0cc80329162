#pragma once

// What `whittle run` says about the benchmarks of whittle.toml.

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "analysis/rollup/variation.h"
#include "output/json_writer.h"
#include "output/terminal.h"
#include "project/gate/benchmark.h"

namespace whittle {

struct MeasuredBenchmark {
  std::string name;
  std::vector<std::string> artifacts;
  BenchmarkRun run;
  std::optional<Variation> variation;
  std::optional<Path> saved_as;  ///< Where later commands need a name for it.
};

/// A summary for each that has a profile, then a line for each with its totals and size.
std::string benchmarks_text(std::span<const MeasuredBenchmark> benchmarks, const Terminal& terminal);

/// "benchmarks", with a report for each; a lone benchmark's fields stand at the top as well.
void write_benchmarks_fields(JsonWriter& json, std::span<const MeasuredBenchmark> benchmarks);

}  // namespace whittle
