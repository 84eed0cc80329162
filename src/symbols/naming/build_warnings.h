#pragma once

#include "symbols/naming/code_namer.h"

namespace whittle {

/// Adds a warning to the profile if an object is not built as it would ship, or lacks what would name its code. `sites`
/// are the object's, and `total` is the number of instructions in the whole run.
void warn_about_build(Profile& profile, Index object, std::span<const Site> sites, ObjectSymbols& symbols,
                      const CodeShares& shares, Count total);

/// Cachegrind's counts are by line and say nothing of objects. This adds the program as the first object, takes the
/// profile's architecture from it, and warns about its build.
void describe_program(Profile& profile, const Path& executable);

}  // namespace whittle
