#pragma once

#include <optional>

#include "analysis/rollup/variation.h"
#include "base/error.h"
#include "project/config/config.h"
#include "project/store/result.h"
#include "workspace/shell.h"

namespace whittle {

struct BenchmarkRun {
  Result result;
  std::optional<Profile> profile;  ///< Only a success has one.
  bool worth_keeping = true;       ///< False for a failure that is the machine's doing rather than the revision's.
  bool may_lack_a_file = false;    ///< A file that the checkout left out could explain the failure.
  std::optional<SeedVariation> seeds;
};

struct BenchmarkPlace {
  Path root;   ///< Where the benchmark's commands run.
  Path built;  ///< What runs from outside this folder is recorded in `Result::outside_files`; if empty, everything.
};

/// Sizes the artifacts, then prepares, measures and cleans up. A failure of any step is a result, not an error.
/// A benchmark with several seeds does all that under each, and gives its median run or its first failure.
BenchmarkRun run_benchmark(const Benchmark& benchmark, const BenchmarkPlace& place);

/// The run in which a command failed. `status` says at which step, and gives way to `timeout`.
BenchmarkRun failed_run(Status status, const CommandFailure& failure);

/// The run in which `measure` threw `error`.
BenchmarkRun failed_run(const Error& error);

inline bool is_inside(const Path& path, const Path& folder) { return path.native().starts_with(folder.native() + '/'); }

}  // namespace whittle
