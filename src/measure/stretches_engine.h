#pragma once

#include "engine/launcher/program_run.h"
#include "engine/protocol/valgrind_settings.h"
#include "measure/run_options.h"

namespace whittle {

struct StretchedRun {
  /// Names the sites of all stretches. Its warnings are only those that make a count wrong or surprising.
  Profile profile;
  std::vector<ProgramRun> programs;  ///< In order of their start.
};

/// Counts the command for `whittle valgrind`. Its `region_functions` are the globs of `--toggle-collect`. Throws as
/// `measure` does.
StretchedRun measure_stretches(const RunOptions& options, const protocol::ValgrindSettings& valgrind);

}  // namespace whittle
