#pragma once

#include <string>
#include <vector>

#include "measure/run_options.h"
#include "profile/profile.h"

namespace whittle {

/// A function that generated code was given in a perf map file.
struct GeneratedSymbol {
  Index object = no_index;
  uint64_t address = 0;
  uint64_t size = 0;
  std::string name;
};

struct EngineRun {
  Profile profile;
  bool timed_out = false;
  std::vector<GeneratedSymbol> generated_symbols;  ///< Later entries replace earlier ones. Includes the vDSO's.
};

/// Runs the command under our own engine, in exactly `environment`.
///
/// The profile has counts by address and no names yet: its objects have only a path and a kind (`program`,
/// `library`, `generated`, or `system` for the vDSO), its sites no frame, its call nodes no function.
/// Throws where the command cannot be started or counted.
EngineRun run_native_engine(const RunOptions& options, const std::vector<std::string>& environment);

}  // namespace whittle
