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

/// The rates for which the profile has the events.
std::vector<MissRate> miss_rates(const Profile& profile, const Costs& totals);

/// Whether an event is counted only for the sake of a miss rate, so that reports show the rate in its place.
bool is_shown_as_miss_rate(std::string_view event);

}  // namespace whittle
