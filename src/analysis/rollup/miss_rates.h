#pragma once

#include <string_view>
#include <vector>

#include "profile/profile.h"

namespace whittle {

/// One simulated cache or predictor.
struct MissRate {
  std::string_view name;  ///< "I1", "D1", "LL", "conditional", "indirect".
  std::string_view description;
  Count references = 0;  ///< For the last level, the misses of the first.
  Count misses = 0;
};

/// Those that the profile has the events for.
std::vector<MissRate> miss_rates(const Profile& profile, const Costs& totals);

}  // namespace whittle
