#pragma once

#include <string_view>
#include <vector>

#include "analysis/rollup/rollup.h"

namespace whittle {

/// The calls that one line made of one function.
struct LineCalls {
  Index frame = no_index;  ///< Any of the line's.
  Index callee = no_index;
  Count calls = 0;
  Costs inclusive;
};

/// A function with the calls into and out of it, costliest first.
struct CallersAndCallees {
  RollupRow row;
  std::vector<CallEdge> callers;
  std::vector<CallEdge> callees;
  // These two are empty for a profile without call sites. The second has the calls of its inlined copies too.
  std::vector<LineCalls> calls_in;
  std::vector<LineCalls> calls_out;
};

/// One entry for each function in `rollup` that a user could mean by `typed`. The rollup must be by function or by
/// symbol. Throws `bad_input` if there is no such function, or no call graph.
std::vector<CallersAndCallees> callers_and_callees(const Profile& profile, const Rollup& rollup,
                                                   std::string_view typed);

/// What `rollup` would call the function at one end of an edge.
inline std::string_view edge_name(const Profile& profile, const Rollup& rollup, Index function) {
  return rollup.by == GroupBy::function ? source_name(profile, function) : profile.functions[function].name;
}

}  // namespace whittle
