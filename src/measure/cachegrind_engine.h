#pragma once

#include "measure/measure.h"

namespace whittle {

/// Runs the command under Valgrind's Cachegrind. The profile has names, but no snapshot and no conditions yet.
/// Throws `bad_input` for an option that Cachegrind lacks, and warns of one that it honours only in part.
Measurement run_cachegrind_engine(const RunOptions& options, const Environment& environment);

/// Throws `bad_input` for an option that Cachegrind honours only in part, such as --hermetic. This is for options that
/// were typed for one command. A benchmark gets only a warning: it is hermetic by default, and has to run everywhere.
void refuse_what_cachegrind_does_in_part(const RunOptions& options);

}  // namespace whittle
