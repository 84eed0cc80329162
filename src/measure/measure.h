#pragma once

#include "base/environment.h"
#include "measure/run_options.h"
#include "profile/profile_file.h"

namespace whittle {

struct Measurement {
  /// Complete with names, conditions and source snapshot. Its `exit_status` says how the command ended.
  Profile profile;
  /// The command was killed at `RunOptions::timeout`; the profile is then incomplete, and may be empty.
  bool timed_out = false;
  /// Source texts that are compressed already, so that `encode_profile` need not compress them.
  CompressedTexts compressed_texts;
};

/// Runs the command once and counts it. A command that fails is no error here.
///
/// Throws `not_found` or `cannot_execute` for a command that cannot start, `bad_input` for an option that the engine
/// cannot honour, `uncountable` for a program that lacks what was to be counted, and `could_not_measure` otherwise.
/// May be called from several threads at once.
Measurement measure(const RunOptions& options);

/// The engine that was requested, or else the default of this build.
Engine resolve_engine(std::optional<Engine> requested);

}  // namespace whittle
