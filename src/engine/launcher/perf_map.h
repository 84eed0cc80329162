#pragma once

#include <chrono>

#include "engine/launcher/engine_run.h"

namespace whittle {

/// The functions in the text of a perf map file: lines of "START SIZE NAME", the numbers in hexadecimal.
/// Any other line is skipped.
std::vector<GeneratedSymbol> parse_perf_map(std::string_view text, Index object);

/// What a process wrote to /tmp/perf-PID.map; `pid` is the one that it saw. A file older than `started` is of an
/// earlier process with that ID, and gives nothing.
std::vector<GeneratedSymbol> read_perf_map(int64_t pid, Index object, std::chrono::system_clock::time_point started);

}  // namespace whittle
