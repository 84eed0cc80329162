#pragma once

#include "cli/run_arguments.h"

namespace whittle::cli {

/// `whittle run` without a command: builds in the user's own folder, then measures and sizes each benchmark.
int run_benchmarks(const RunArguments& arguments);

}  // namespace whittle::cli
