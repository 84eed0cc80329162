#include "project/run/seeds.h"

#include <algorithm>

#include "measure/option_table.h"

namespace whittle {

SeedTally::Rank SeedTally::add(const Profile& profile, uint64_t seed) {
  variation_.add(profile);
  all_repeatable_ = all_repeatable_ && profile.repeatable == true;
  for (const std::string& warning : profile.warnings) {
    if (std::ranges::count(warnings_, warning) == 0) warnings_.push_back(warning);
  }
  return {profile.totals()[Profile::default_event], seed};
}

SeedVariation SeedTally::conclude(const RunOptions& options, Profile& median, uint64_t median_seed) const {
  median.conditions.options = shaping_options(options);
  median.warnings = warnings_;
  median.repeatable = all_repeatable_;
  return {variation_.result(), options.settings.seed, median_seed};
}

}  // namespace whittle
