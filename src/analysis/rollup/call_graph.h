#pragma once

#include <span>
#include <vector>

#include "profile/profile.h"

namespace whittle {

/// Who calls whom. Rows and edges are by position in `Profile::functions`.
///
/// Recursion is counted once: a function's inclusive cost is what ran while it was on the stack, and an edge's is what
/// ran while that call was on the stack. A foreign file has no whole paths, so there the inclusive cost within a cycle
/// of several functions is an upper bound, never above that of the whole cycle.
struct CallGraph {
  CostTable inclusive;
  std::vector<Count> calls;
  std::vector<CallEdge> edges;  ///< One for each caller and callee, sorted by them.
};

inline bool has_call_graph(const Profile& profile) {
  return !profile.call_nodes.empty() || !profile.call_edges.empty();
}

/// `merged_into`, if given, names for each function the one that stands for it: see `source_functions`.
CallGraph call_graph(const Profile& profile, std::span<const Index> merged_into = {});

}  // namespace whittle
