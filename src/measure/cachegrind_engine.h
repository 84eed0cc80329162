#pragma once

#include "measure/measure.h"

namespace whittle {

/// Runs the command under Valgrind's Cachegrind. The profile has names, but no snapshot and no conditions yet.
/// Throws `bad_input` for an option that Cachegrind cannot honour.
Measurement run_cachegrind_engine(const RunOptions& options, const std::vector<std::string>& environment);

}  // namespace whittle
