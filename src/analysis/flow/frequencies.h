#pragma once

// How often lines, functions and branches ran.
//
// A compiler scatters the instructions of one line, so a line has run as often as its most frequent instruction. An
// inlined copy has no entry of its own: it has been entered as often as its most frequent block ran, where one of its
// own loops counts as a block. Each copy is reckoned apart, and the copies add up.

#include <map>

#include "profile/profile.h"

namespace whittle {

struct SourceLine {
  Index file = no_index;
  uint32_t line = 0;
  auto operator<=>(const SourceLine&) const = default;
};

struct BranchCounts {
  Index site = no_index;
  Count taken = 0;
  Count not_taken = 0;
  /// These two are 0 unless the branch is a loop's test.
  Count loop_entries = 0;
  Count loop_trips = 0;

  [[nodiscard]] double mean_trips() const {
    return static_cast<double>(loop_trips) / static_cast<double>(loop_entries);
  }
};

struct Frequencies {
  std::map<SourceLine, Count> runs;  ///< With 0 for each line that has code and never ran.
  // By function.
  std::vector<Count> entries;
  std::vector<Count> inlined_entries;
  std::vector<BranchCounts> branches;  ///< In order of site.
};

/// Without its loop. Nothing for a site that is no conditional branch.
std::optional<BranchCounts> branch_at(const Profile& profile, Index site);

/// Nothing for a profile that has no branches.
std::optional<Frequencies> frequencies_of(const Profile& profile);

}  // namespace whittle
