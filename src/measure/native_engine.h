#pragma once

#include <map>
#include <string>
#include <vector>

#include "base/descriptor.h"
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

/// By object, files that were opened as they ran: a script may delete or rebuild a program before the command ends.
using HeldFiles = std::map<Index, Descriptor>;

struct EngineRun {
  Profile profile;
  bool timed_out = false;
  std::vector<GeneratedSymbol> generated_symbols;  ///< Later entries replace earlier ones. Includes the vDSO's.
  HeldFiles held_files;
};

/// Runs the command under our own engine, in exactly `environment`.
///
/// The profile has counts by address and no names yet: its objects have only a path and a kind (`program`,
/// `library`, `generated`, or `system` for the vDSO), its sites no frame, its call nodes no function.
/// Throws where the command cannot be started or counted.
EngineRun run_native_engine(const RunOptions& options, const std::vector<std::string>& environment);

}  // namespace whittle
