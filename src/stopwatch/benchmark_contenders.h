#pragma once

#include <vector>

#include "project/run/built_revisions.h"
#include "stopwatch/session.h"

namespace whittle::stopwatch {

/// `benchmark` at the old revision and then at the new, with its input and output as in `streams`. This also clears
/// each work tree of what earlier benchmarks left in it.
std::vector<Contender> benchmark_contenders(const BuiltRevisions& revisions, const Benchmark& benchmark,
                                            const Invocation& streams);

}  // namespace whittle::stopwatch
