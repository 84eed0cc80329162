#pragma once

#include <string>

#include "analysis/rollup/rollup.h"

namespace whittle::html {

/// The page of `whittle report --html`. It holds every grouping and event, and opens at those of `start`.
std::string profile_page(const Profile& profile, const RollupOptions& start);

}  // namespace whittle::html
