#pragma once

// What `whittle run` says about the benchmarks of whittle.toml.

#include <span>
#include <string>

#include "output/json_writer.h"
#include "output/terminal.h"
#include "project/run/in_place.h"

namespace whittle {

/// A summary for each that has a profile, then a line for each with its totals and size.
std::string benchmarks_text(std::span<const MeasuredBenchmark> benchmarks, const Terminal& terminal);

/// "benchmarks", with a report for each; a lone benchmark's fields stand at the top as well.
void write_benchmarks_fields(JsonWriter& json, std::span<const MeasuredBenchmark> benchmarks);

}  // namespace whittle
