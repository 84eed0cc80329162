#pragma once

#include "engine/launcher/engine_run.h"
#include "measure/run_options.h"

namespace whittle {

/// Warns of each benchmark that has no case, and makes the profile incomplete unless the harness skipped it. Throws
/// where no benchmark was counted at all.
void check_benchmarks(EngineRun& run, const RunOptions& options);

/// For a profile that has its names, of a run without `--harness`.
void warn_of_unfollowed_harness(Profile& profile, const RunOptions& options);

}  // namespace whittle
