#pragma once

#include "engine/launcher/engine_run.h"
#include "engine/launcher/job.h"

namespace whittle::launcher {

/// Runs the command under the runtime, and turns what its processes leave in the arena into counts by address.
/// Throws where the command cannot be started or counted.
EngineRun run(Job job, FunctionFinder& functions);

}  // namespace whittle::launcher
