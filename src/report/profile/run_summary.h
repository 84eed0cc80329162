#pragma once

#include <optional>
#include <string>

#include "analysis/rollup/variation.h"
#include "base/files.h"
#include "output/terminal.h"

namespace whittle {

/// The one screen that follows a run: the totals, the program apart from libc, the costliest functions, and what to
/// type next. `variation` is the result of `--repeat`, and `seeds` that of `--seeds`. `saved_as` is the file to name in
/// the next commands, if they need one.
std::string run_summary(const Profile& profile, const std::optional<Variation>& variation,
                        const std::optional<SeedVariation>& seeds, const std::optional<Path>& saved_as,
                        const Terminal& terminal);

}  // namespace whittle
