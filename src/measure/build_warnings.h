#pragma once

#include "measure/code_namer.h"

namespace whittle {

/// Says where an object is not built as it would ship, or lacks what would name its code. `total` is of the whole run.
void warn_about_build(Profile& profile, Index object, std::span<const Site> sites, ObjectSymbols& symbols,
                      const CodeShares& shares, Count total);

}  // namespace whittle
