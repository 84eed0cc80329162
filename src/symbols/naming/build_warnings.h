#pragma once

#include "symbols/naming/code_namer.h"

namespace whittle {

/// Says where an object is not built as it would ship, or lacks what would name its code. `total` is of the whole run.
void warn_about_build(Profile& profile, Index object, std::span<const Site> sites, ObjectSymbols& symbols,
                      const CodeShares& shares, Count total);

/// For counts by line, which say nothing of objects: adds the program as the first object, and warns of its build.
void describe_program(Profile& profile, const Path& executable);

}  // namespace whittle
