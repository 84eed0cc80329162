#include "analysis/rollup/callers.h"

#include <algorithm>

#include "analysis/rollup/call_graph.h"
#include "analysis/rollup/call_paths.h"
#include "analysis/rollup/inclusive.h"
#include "base/error.h"
#include "base/function_name.h"

namespace whittle {
namespace {

void add_line_calls(std::vector<LineCalls>& lines, const Profile& profile, const LineCalls& more) {
  const auto key = [&](const LineCalls& each) {
    return std::tuple(profile.frames[each.frame].file, profile.frames[each.frame].line, each.callee);
  };
  const auto place = std::ranges::lower_bound(lines, key(more), {}, key);
  if (place == lines.end() || key(*place) != key(more)) {
    lines.insert(place, more);
    return;
  }
  place->calls += more.calls;
  add_costs(place->inclusive, more.inclusive);
}

/// `position` has the place in `found` of each function that is there.
void add_calls_by_line(std::vector<CallersAndCallees>& found, const Profile& profile, const Rollup& rollup,
                       std::span<const Index> position) {
  const bool by_source = rollup.by == GroupBy::function;
  const std::vector<Index> merged_into = source_functions(profile);
  const auto merged = [&](Index function) { return by_source ? merged_into[function] : function; };
  for (const SiteCalls& calls : calls_by_site(profile, Recursion::to_outermost_call)) {
    if (calls.site == no_index) continue;
    const Index callee = merged(calls.callee);
    Index frame = profile.sites[calls.site].frame;
    if (position[callee] != no_index)
      add_line_calls(found[position[callee]].calls_in, profile, {frame, callee, calls.calls, calls.cost});
    std::vector<Index> served;
    for (; frame != no_index; frame = profile.frames[frame].inlined_into) {
      const Index caller = position[merged(profile.frames[frame].function)];
      if (caller == no_index || std::ranges::count(served, caller) != 0) continue;
      served.push_back(caller);
      add_line_calls(found[caller].calls_out, profile, {frame, callee, calls.calls, calls.cost});
    }
  }
  const auto cost = [&](const LineCalls& line) { return line.inclusive[rollup.order_event]; };
  for (CallersAndCallees& function : found) {
    std::ranges::stable_sort(function.calls_in, std::greater(), cost);
    std::ranges::stable_sort(function.calls_out, std::greater(), cost);
  }
}

}  // namespace

std::vector<CallersAndCallees> callers_and_callees(const Profile& profile, const Rollup& rollup,
                                                   std::string_view typed) {
  if (!has_call_graph(profile)) throw bad_input("the profile has no call graph; run again with --calls");
  if (!rollup.inclusive || rollup.by == GroupBy::line) throw bad_input("--function needs --by function or --by symbol");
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
  if (has_call_sites(profile)) add_calls_by_line(found, profile, rollup, position);
  return found;
}

}  // namespace whittle
