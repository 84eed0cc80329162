#pragma once

#include <string>

#include "analysis/rollup/rollup.h"

namespace whittle::html {

/// The page of `whittle report --html`. It holds every grouping and event, and opens at those of `start`, in its order.
/// Given one of the profile's functions, it opens at the callers and callees of that one.
std::string profile_page(const Profile& profile, const RollupOptions& start, Index start_function = no_index);

}  // namespace whittle::html
