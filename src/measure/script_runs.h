#pragma once

// What `--script-functions` does before and after a run.

#include "base/environment.h"
#include "engine/launcher/engine_run.h"
#include "measure/run_options.h"

namespace whittle {

/// Asks Python, node and Java for their perf maps. What the user has put in these variables still holds.
void ask_for_script_functions(Environment& environment);

/// Why a script's function of this name may have run without being seen. Each reason starts a new line.
std::string why_script_region_was_missed(const EngineRun& run, const RunOptions& options, const std::string& name);

/// Warns of interpreters that named nothing, and of regions that are not what the user may think. Where a region may
/// have missed calls, the profile becomes incomplete. The profile must have its names.
void check_script_functions(EngineRun& run, const RunOptions& options);

}  // namespace whittle
