#pragma once

#include <optional>

#include "project/config/config.h"
#include "project/store/result.h"
#include "workspace/shell.h"

namespace whittle {

struct BenchmarkRun {
  Result result;
  std::optional<Profile> profile;  ///< Only of a success.
  bool worth_keeping = true;       ///< False for a failure that is the machine's doing rather than the revision's.
};

struct BenchmarkPlace {
  Path root;   ///< Where its commands run.
  Path built;  ///< What runs from outside this folder is recorded in `Result::outside_files`; if empty, everything.
};

/// Sizes the artifacts, then prepares, measures and cleans up. A failure of any step is a result, not an error.
BenchmarkRun run_benchmark(const Benchmark& benchmark, const BenchmarkPlace& place);

BenchmarkRun failed_run(Status status, const CommandFailure& failure);

inline bool is_inside(const Path& path, const Path& folder) { return path.native().starts_with(folder.native() + '/'); }

}  // namespace whittle
