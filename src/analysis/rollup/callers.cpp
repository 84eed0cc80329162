#include "analysis/rollup/callers.h"

#include <algorithm>

#include "analysis/rollup/call_graph.h"
#include "base/error.h"
#include "base/function_name.h"

namespace whittle {

std::vector<CallersAndCallees> callers_and_callees(const Profile& profile, const Rollup& rollup,
                                                   std::string_view typed) {
  if (!has_call_graph(profile)) throw bad_input("the profile has no call graph; run again with --calls");
  if (!rollup.inclusive) throw bad_input("--function needs --by function or --by symbol");
  std::vector<CallersAndCallees> found;
  std::vector<Index> position(profile.functions.size(), no_index);
  for (const RollupRow& row : rollup.rows) {
    const auto is_meant = [&](const Alias* alias) { return names_function(typed, alias->name); };
    if (!names_function(typed, row.name) && std::ranges::none_of(rollup.aliases_of(row), is_meant)) continue;
    position[row.function] = found.size();
    found.push_back({row});
  }
  if (found.empty()) throw bad_input("no function called {} ran; `whittle report --all` lists those that did", typed);

  CallGraph graph =
      call_graph(profile, rollup.by == GroupBy::function ? source_functions(profile) : std::vector<Index>());
  std::ranges::stable_sort(graph.edges, std::greater(),
                           [&](const auto& edge) { return edge.inclusive[rollup.order_event]; });
  for (const CallEdge& edge : graph.edges) {
    if (position[edge.callee] != no_index) found[position[edge.callee]].callers.push_back(edge);
    if (position[edge.caller] != no_index) found[position[edge.caller]].callees.push_back(edge);
  }
  return found;
}

}  // namespace whittle
