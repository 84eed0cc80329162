#pragma once

#include <vector>

#include "stopwatch/session.h"

namespace whittle::stopwatch {

/// Runs the contenders at once on one core, in trials, and fills in the session's commands, comparisons and warnings.
/// It leaves their setups and cleanups to the caller, and throws as `time_contenders` does.
void measure_on_shared_core(const std::vector<Contender>& contenders, const SessionOptions& options,
                            const std::vector<CounterEvent>& events, Session& session);

}  // namespace whittle::stopwatch
