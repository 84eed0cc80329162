#pragma once

// Cargo gives a benchmark's program a name that nobody can know in advance, so people type `cargo bench`. Counting that
// would run the compiler under the engine, in an environment where it cannot find its own files. So Cargo runs first,
// outside the engine, to build the programs and to name them.

#include "base/environment.h"
#include "measure/run_options.h"

namespace whittle {

struct CargoBench {
  struct Program {
    Path file;
    Path package;  ///< The folder in which Cargo would run it.
  };
  std::vector<Program> programs;
  std::vector<std::string> arguments;  ///< Those that Cargo would pass to each program.
};

/// Nothing unless the command is `cargo bench`. Throws if the build fails.
std::optional<CargoBench> build_cargo_bench(const RunOptions& options);

/// Makes the command run the programs, of which there must be one at least.
void run_in_place_of_cargo(const CargoBench& bench, RunOptions& options, Environment& environment);

}  // namespace whittle
