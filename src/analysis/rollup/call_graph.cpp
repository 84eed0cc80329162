#include "analysis/rollup/call_graph.h"

#include <absl/container/flat_hash_map.h>

#include <algorithm>
#include <utility>

#include "analysis/rollup/call_paths.h"
#include "analysis/rollup/cycles.h"
#include "base/function_name.h"

namespace whittle {
namespace {

class CallGraphBuilder {
 public:
  CallGraphBuilder(const Profile& profile, std::span<const Index> merged_into)
      : profile_(profile),
        merged_into_(merged_into),
        graph_{CostTable(profile.events.size(), profile.functions.size()), Costs(profile.functions.size()), {}} {}

  CallGraph build() && {
    if (profile_.call_nodes.empty()) {
      add_edges();
    } else {
      add_paths();
    }
    return std::move(graph_);
  }

 private:
  [[nodiscard]] Index merged(Index function) const { return merged_into_.empty() ? function : merged_into_[function]; }

  /// When a function goes on in a piece split off it, such as a `.cold` one, its source makes no call.
  [[nodiscard]] bool is_call(Index from, Index to) const {
    return from == no_index || from == to || merged(from) != merged(to) || !is_split_piece(profile_.functions[to].name);
  }

  /// Adds calls to the callee and to their edge. Returns the edge, or `no_index` for a root and for what is no call.
  Index count_calls(Index from, Index to, Count calls) {
    if (!is_call(from, to)) return no_index;
    const Index callee = merged(to);
    graph_.calls[callee] += calls;
    if (from == no_index) return no_index;
    const auto [entry, added] = edge_of_.try_emplace({merged(from), callee}, graph_.edges.size());
    if (added) graph_.edges.push_back({merged(from), callee, 0, Costs(profile_.events.size())});
    graph_.edges[entry->second].calls += calls;
    return entry->second;
  }

  /// Walks the tree depth first with a running total. A function or an edge gets what the total gains while it is on
  /// the stack: the total is subtracted at its outermost entry and added at its outermost exit, so recursion counts
  /// once.
  void add_paths() {
    const std::vector<CallNode>& nodes = profile_.call_nodes;
    std::vector<uint32_t> function_depth(profile_.functions.size());
    std::vector<uint32_t> edge_depth;
    std::vector<Index> open_edges;
    Costs so_far(profile_.events.size());
    const auto start = [&](std::span<Count> costs) {
      std::ranges::transform(costs, so_far, costs.begin(), std::minus());
    };
    const auto enter = [&](Index node) {
      const auto& [parent, site, function, calls, call_site] = nodes[node];
      if (function_depth[merged(function)]++ == 0) start(graph_.inclusive[merged(function)]);
      const Index edge = count_calls(parent == no_index ? no_index : nodes[parent].function, function, calls);
      edge_depth.resize(graph_.edges.size());
      if (edge != no_index && edge_depth[edge]++ == 0) start(graph_.edges[edge].inclusive);
      add_costs(so_far, profile_.call_node_costs[node]);
      open_edges.push_back(edge);
    };
    const auto leave = [&](Index node) {
      const Index function = merged(nodes[node].function);
      if (--function_depth[function] == 0) add_costs(graph_.inclusive[function], so_far);
      const Index edge = open_edges.back();
      if (edge != no_index && --edge_depth[edge] == 0) add_costs(graph_.edges[edge].inclusive, so_far);
      open_edges.pop_back();
    };
    walk_call_paths(profile_, enter, leave);
    std::ranges::sort(graph_.edges, {}, [](const CallEdge& edge) { return std::pair(edge.caller, edge.callee); });
  }

  /// Merges the edges that have the same ends. A large file has a million, which sort several times faster than they
  /// hash.
  void merge_edges() {
    std::vector<std::pair<uint64_t, const CallEdge*>> by_ends;
    by_ends.reserve(profile_.call_edges.size());
    for (const CallEdge& given : profile_.call_edges) {
      if (!is_call(given.caller, given.callee)) continue;
      by_ends.emplace_back(uint64_t{merged(given.caller)} << 32 | merged(given.callee), &given);
    }
    std::ranges::sort(by_ends);
    graph_.edges.reserve(by_ends.size());
    for (size_t at = 0; at < by_ends.size(); ++at) {
      const auto& [caller, callee, calls, inclusive] = *by_ends[at].second;
      if (at == 0 || by_ends[at].first != by_ends[at - 1].first) {
        graph_.edges.push_back({merged(caller), merged(callee), 0, Costs(profile_.events.size())});
      }
      graph_.calls[merged(callee)] += calls;
      graph_.edges.back().calls += calls;
      add_costs(graph_.edges.back().inclusive, inclusive);
    }
  }

  /// For a foreign graph, which has no whole paths. A function's inclusive cost is its own and that of its calls. In a
  /// cycle that sum counts recursion many times, so it is limited to the cost of the whole cycle.
  void add_edges() {
    merge_edges();
    const std::vector<Index> cycle = find_cycles(profile_.functions.size(), graph_.edges);
    CostTable cycle_costs(profile_.events.size(), profile_.functions.size());
    for (size_t site = 0; site < profile_.sites.size(); ++site) {
      const Index function = merged(profile_.outermost(profile_.sites[site].frame).function);
      add_costs(graph_.inclusive[function], profile_.site_costs[site]);
      add_costs(cycle_costs[cycle[function]], profile_.site_costs[site]);
    }
    for (const CallEdge& edge : graph_.edges) {
      if (edge.caller != edge.callee) add_costs(graph_.inclusive[edge.caller], edge.inclusive);
      if (cycle[edge.caller] != cycle[edge.callee]) add_costs(cycle_costs[cycle[edge.caller]], edge.inclusive);
    }
    const auto limit = [&](std::span<Count> costs, Index function) {
      const std::span<const Count> most = cycle_costs[cycle[function]];
      for (size_t event = 0; event < costs.size(); ++event) costs[event] = std::min(costs[event], most[event]);
    };
    for (Index function = 0; function < cycle.size(); ++function) limit(graph_.inclusive[function], function);
    for (CallEdge& edge : graph_.edges) {
      if (cycle[edge.caller] == cycle[edge.callee]) limit(edge.inclusive, edge.caller);
    }
  }

  const Profile& profile_;
  std::span<const Index> merged_into_;
  CallGraph graph_;
  absl::flat_hash_map<std::pair<Index, Index>, Index> edge_of_;
};

}  // namespace

CallGraph call_graph(const Profile& profile, std::span<const Index> merged_into) {
  return CallGraphBuilder(profile, merged_into).build();
}

}  // namespace whittle
