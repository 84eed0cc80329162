// Nothing here recurses: a call tree may be a million deep.

#include "analysis/call_graph.h"

#include <absl/container/flat_hash_map.h>

#include <algorithm>
#include <utility>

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
    profile_.call_nodes.empty() ? add_edges() : add_paths();
    std::ranges::sort(graph_.edges, {}, [](const CallEdge& edge) { return std::pair(edge.caller, edge.callee); });
    return std::move(graph_);
  }

 private:
  [[nodiscard]] Index merged(Index function) const { return merged_into_.empty() ? function : merged_into_[function]; }

  /// Returns the edge, or none for a function that goes on in a piece split off it, which is no call to its author.
  Index count_calls(Index from, Index to, Count calls) {
    const Index callee = merged(to);
    if (from != no_index && merged(from) == callee && is_split_piece(profile_.functions[to].name) && from != to) {
      return no_index;
    }
    graph_.calls[callee] += calls;
    if (from == no_index) return no_index;
    const auto [entry, added] = edge_of_.try_emplace({merged(from), callee}, graph_.edges.size());
    if (added) graph_.edges.push_back({merged(from), callee, 0, Costs(profile_.events.size())});
    graph_.edges[entry->second].calls += calls;
    return entry->second;
  }

  /// Depth first, adding a subtree's cost only where its function, or its edge, is not on the stack already.
  void add_paths() {
    const std::vector<CallNode>& nodes = profile_.call_nodes;
    const CostTable subtree = inclusive_node_costs(profile_);
    std::vector<Index> first_child(nodes.size(), no_index);
    std::vector<Index> next_sibling(nodes.size(), no_index);
    Index node = no_index;
    for (Index child = nodes.size(); child-- > 0;) {
      const Index parent = nodes[child].parent;
      next_sibling[child] = std::exchange(parent == no_index ? node : first_child[parent], child);
    }

    std::vector<uint32_t> function_depth(profile_.functions.size());
    std::vector<uint32_t> edge_depth;
    std::vector<Index> open_edges;
    const auto enter = [&] {
      const auto& [parent, site, function, calls] = nodes[node];
      if (function_depth[merged(function)]++ == 0) add_costs(graph_.inclusive[merged(function)], subtree[node]);
      const Index edge = count_calls(parent == no_index ? no_index : nodes[parent].function, function, calls);
      edge_depth.resize(graph_.edges.size());
      if (edge != no_index && edge_depth[edge]++ == 0) add_costs(graph_.edges[edge].inclusive, subtree[node]);
      open_edges.push_back(edge);
    };
    const auto leave = [&] {
      --function_depth[merged(nodes[node].function)];
      if (open_edges.back() != no_index) --edge_depth[open_edges.back()];
      open_edges.pop_back();
    };
    while (node != no_index) {
      enter();
      if (first_child[node] != no_index) {
        node = first_child[node];
        continue;
      }
      for (leave(); next_sibling[node] == no_index && nodes[node].parent != no_index; leave())
        node = nodes[node].parent;
      node = next_sibling[node];
    }
  }

  void add_edges() {
    for (const CallEdge& given : profile_.call_edges) {
      const Index edge = count_calls(given.caller, given.callee, given.calls);
      if (edge != no_index) add_costs(graph_.edges[edge].inclusive, given.inclusive);
    }
    const std::vector<Index> cycle = cycles();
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

  /// For each function, one member of its strongly connected component (Kosaraju's algorithm).
  [[nodiscard]] std::vector<Index> cycles() const {
    const size_t size = profile_.functions.size();
    std::vector<std::vector<Index>> callees(size);
    std::vector<std::vector<Index>> callers(size);
    for (const CallEdge& edge : graph_.edges) {
      callees[edge.caller].push_back(edge.callee);
      callers[edge.callee].push_back(edge.caller);
    }
    // Consumes `links`, marks what `root` reaches, and lists it as it is finished with.
    const auto flood = [](Index root, auto& links, std::vector<Index>& marks, std::vector<Index>& finished) {
      if (marks[root] != no_index) return;
      marks[root] = root;
      for (std::vector<Index> path{root}; !path.empty();) {
        std::vector<Index>& untried = links[path.back()];
        if (untried.empty()) {
          finished.push_back(path.back());
          path.pop_back();
          continue;
        }
        const Index next = untried.back();
        untried.pop_back();
        if (marks[next] != no_index) continue;
        marks[next] = root;
        path.push_back(next);
      }
    };
    std::vector<Index> seen(size, no_index);
    std::vector<Index> order;
    for (Index function = 0; function < size; ++function) flood(function, callees, seen, order);
    std::vector<Index> component(size, no_index);
    std::vector<Index> unused;
    for (size_t rank = size; rank-- > 0;) flood(order[rank], callers, component, unused);
    return component;
  }

  const Profile& profile_;
  std::span<const Index> merged_into_;
  CallGraph graph_;
  absl::flat_hash_map<std::pair<Index, Index>, Index> edge_of_;
};

}  // namespace

CostTable inclusive_node_costs(const Profile& profile) {
  CostTable costs = profile.call_node_costs;
  for (size_t node = profile.call_nodes.size(); node-- > 0;) {
    if (const Index parent = profile.call_nodes[node].parent; parent != no_index) add_costs(costs[parent], costs[node]);
  }
  return costs;
}

CallGraph call_graph(const Profile& profile, std::span<const Index> merged_into) {
  return CallGraphBuilder(profile, merged_into).build();
}

}  // namespace whittle
