#pragma once

// The two ways to a `Growth`: a profile for each size, or one profile whose cases have sizes in their names.

#include <functional>
#include <span>

#include "analysis/growth/growth.h"
#include "analysis/rollup/blame.h"

namespace whittle {

struct GrowthQuestion {
  CostView view;
  /// With sizes, the one case to take from each profile, which may have "{n}" in it. Without, a glob that chooses
  /// cases.
  std::optional<std::string> chosen_case;
};

/// `sizes` rise. Once two have been measured, an error at a later one ends the series there, and becomes `failure`.
Growth growth_over_sizes(const std::string& name, std::span<const Count> sizes, const GrowthQuestion& question,
                         const std::function<Profile(Count size)>& profile_at);

/// A case has no call graph and no heap, so for a view that needs them, `run_only` counts that one case by itself. It
/// may be null. Throws `bad_input` if no cases differ only in a size.
Growth growth_over_cases(Profile whole, const GrowthQuestion& question,
                         const std::function<Profile(const std::string& name)>& run_only);

/// Whether a case cannot be shown in this view.
bool needs_whole_run(const CostView& view);

}  // namespace whittle
