#pragma once

// What is known of each source line besides its cost.

#include "analysis/flow/frequencies.h"

namespace whittle {

/// What one line called, or had inlined, under one name.
struct LineCallee {
  std::string_view name;  ///< Points into the profile.
  Count calls = 0;        ///< 0 for one that is inlined.
  Costs cost;
  bool is_library = false;
  bool is_recursive = false;  ///< `cost` leaves out what the calling function's own lines have.
};

struct LineDetail {
  std::optional<Count> runs;  ///< 0 for a line that has code and never ran.
  std::vector<BranchCounts> branches;
  std::vector<LineCallee> callees;  ///< Costliest first.
};

using LineDetails = std::map<SourceLine, LineDetail>;

/// Comes before any cost is moved to the user's lines, as that changes the frames of sites.
LineDetails frequencies_by_line(const Profile& profile, const std::optional<Frequencies>& frequencies);

/// Does nothing for a profile without call sites.
void add_callees(LineDetails& details, const Profile& profile, size_t order_event);

}  // namespace whittle
