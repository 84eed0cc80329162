// Gabow's path-based algorithm for strongly connected components. A depth-first search keeps the functions whose cycle
// is not yet settled on a stack, cut into groups that are each known to lie in one cycle. A new function starts a group
// of its own. A call back to a function on the stack closes a loop, which merges every group from that function's up.
// When the search leaves the first function of the top group, nothing more can join the group, and it is settled.
//
// The search keeps its own path and does not recurse, because a chain of calls may be a million long.

#include "analysis/rollup/cycles.h"

namespace whittle {

std::vector<Index> find_cycles(size_t functions, std::span<const CallEdge> edges) {
  // For each function, the first of its edges that the search has not followed.
  std::vector<Index> next_edge(functions, edges.size());
  for (Index edge = edges.size(); edge-- > 0;) next_edge[edges[edge].caller] = edge;

  std::vector<Index> cycle(functions, no_index);
  std::vector<Index> unsettled;
  std::vector<Index> position(functions, no_index);  // Where each function was put in `unsettled`.
  std::vector<Index> group_starts;                   // Positions in `unsettled`.
  std::vector<Index> path;
  const auto reach = [&](Index function) {
    if (position[function] == no_index) {
      position[function] = unsettled.size();
      group_starts.push_back(position[function]);
      unsettled.push_back(function);
      path.push_back(function);
    } else if (cycle[function] == no_index) {
      while (group_starts.back() > position[function]) group_starts.pop_back();
    }
  };
  const auto leave = [&](Index function) {
    path.pop_back();
    if (group_starts.back() != position[function]) return;
    for (const Index member : std::span(unsettled).subspan(position[function])) cycle[member] = function;
    unsettled.resize(position[function]);
    group_starts.pop_back();
  };

  for (Index root = 0; root < functions; ++root) {
    reach(root);
    while (!path.empty()) {
      const Index function = path.back();
      const Index edge = next_edge[function];
      if (edge < edges.size() && edges[edge].caller == function) {
        ++next_edge[function];
        reach(edges[edge].callee);
      } else {
        leave(function);
      }
    }
  }
  return cycle;
}

}  // namespace whittle
