#pragma once

// `--seeds`: the same thing is measured under several seeds, and the run with the median count stands for them all.

#include <functional>
#include <map>
#include <optional>
#include <utility>

#include "analysis/rollup/variation.h"
#include "measure/run_options.h"

namespace whittle {

/// What the runs under a set of seeds have shown so far.
class SeedTally {
 public:
  /// Sorts the runs by their count of the default event, and then by their seed.
  using Rank = std::pair<Count, uint64_t>;

  Rank add(const Profile& profile, uint64_t seed);
  /// Gives the median's profile the options of the whole set, so that two medians compare whatever their seeds. It
  /// also gets the warnings of every run, and is repeatable only if all were.
  SeedVariation conclude(const RunOptions& options, Profile& median, uint64_t median_seed) const;

 private:
  VariationTally variation_;
  std::vector<std::string> warnings_;
  bool all_repeatable_ = true;
};

template <typename Run>
struct SeededRun {
  Run run;                             ///< The median, or else the run that ended the set early.
  std::optional<SeedVariation> seeds;  ///< Nothing for a single seed, and for a set that ended early.
};

/// Calls `run_once` with the options for each seed. `profile_of` gives a run's profile, or null to give up.
template <typename Run>
SeededRun<Run> run_under_seeds(const RunOptions& options, const std::function<Run(const RunOptions&)>& run_once,
                               const std::function<Profile*(Run&)>& profile_of) {
  if (options.seeds == 1) return {run_once(options)};
  SeedTally tally;
  std::map<SeedTally::Rank, Run> cheaper_half;
  RunOptions seeded = options;
  seeded.seeds = 1;
  for (uint32_t done = 0; done < options.seeds; ++done, ++seeded.settings.seed) {
    Run run = run_once(seeded);
    const Profile* const profile = profile_of(run);
    if (profile == nullptr) return {std::move(run)};
    const SeedTally::Rank rank = tally.add(*profile, seeded.settings.seed);
    cheaper_half.emplace(rank, std::move(run));
    if (cheaper_half.size() > (options.seeds + 1) / 2) cheaper_half.erase(std::prev(cheaper_half.end()));
  }
  auto& [rank, median] = *cheaper_half.rbegin();
  SeedVariation seeds = tally.conclude(options, *profile_of(median), rank.second);
  return {std::move(median), std::move(seeds)};
}

}  // namespace whittle
