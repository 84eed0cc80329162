#include "formats/stack_tree.h"

#include <absl/container/flat_hash_map.h>
#include <fmt/core.h>

#include <algorithm>
#include <queue>

namespace whittle {
namespace {

class TreeBuilder {
 public:
  explicit TreeBuilder(size_t events) { tree_.self = CostTable(events); }

  Index child(Index parent, Index function) {
    if (parent != no_index && tree_.nodes[parent].depth == StackTree::deepest) {
      parent = tree_.nodes[parent].parent;
      cut_ = true;
    }
    const auto [entry, added] = children_.try_emplace({parent, function}, tree_.nodes.size());
    if (added) {
      tree_.nodes.push_back({parent, function, parent == no_index ? 1 : tree_.nodes[parent].depth + 1});
      tree_.self.add_row();
    }
    return entry->second;
  }

  [[nodiscard]] bool is_on_stack(Index node, Index function) const {
    while (node != no_index && tree_.nodes[node].function != function) node = tree_.nodes[node].parent;
    return node != no_index;
  }

  std::span<Count> self(Index node) { return tree_.self[node]; }

  StackTree finish() && {
    if (cut_) {
      tree_.warnings.push_back(fmt::format(
          "stacks are cut to {} frames, keeping the innermost; --format callgrind has every call", StackTree::deepest));
    }
    return std::move(tree_);
  }

 private:
  StackTree tree_;
  absl::flat_hash_map<std::pair<Index, Index>, Index> children_;
  bool cut_ = false;
};

StackTree recorded_stacks(const Profile& profile) {
  TreeBuilder tree(profile.events.size());
  std::vector<Index> placed;
  for (const auto& [parent, site, function, calls, call_site] : profile.call_nodes) {
    const Index node = tree.child(parent == no_index ? no_index : placed[parent], function);
    add_costs(tree.self(node), profile.call_node_costs[placed.size()]);
    placed.push_back(node);
  }
  return std::move(tree).finish();
}

StackTree inlining_stacks(const Profile& profile) {
  TreeBuilder tree(profile.events.size());
  std::vector<Index> placed;
  placed.reserve(profile.frames.size());
  for (const Frame& frame : profile.frames) {
    placed.push_back(
        tree.child(frame.inlined_into == no_index ? no_index : placed[frame.inlined_into], frame.function));
  }
  for (size_t site = 0; site < profile.sites.size(); ++site) {
    add_costs(tree.self(placed[profile.sites[site].frame]), profile.site_costs[site]);
  }
  return std::move(tree).finish();
}

/// Unfolds a graph into a tree, the heaviest path first. The paths of a graph can be exponentially many, so one that
/// is too light to see is kept only where it is the first to reach its function.
class StackEstimate {
 public:
  StackEstimate(const Profile& profile, size_t event)
      : profile_(profile),
        tree_(profile.events.size()),
        self_(profile.events.size(), profile.functions.size()),
        functions_(profile.functions.size()) {
    for (size_t site = 0; site < profile.sites.size(); ++site) {
      add_costs(self_[profile.outermost(profile.sites[site].frame).function], profile.site_costs[site]);
    }
    const auto weight = [&](std::span<const Count> costs) { return std::abs(static_cast<double>(costs[event])); };
    for (Index function = 0; function < functions_.size(); ++function) {
      functions_[function].inclusive = weight(self_[function]);
      lightest_ += weight(self_[function]) * lightest_share;
    }
    for (const CallEdge& edge : profile.call_edges) {
      if (edge.caller == edge.callee) continue;
      functions_[edge.caller].callees.emplace_back(weight(edge.inclusive), edge.callee);
      functions_[edge.caller].inclusive += weight(edge.inclusive);
      functions_[edge.callee].called = true;
    }
    for (Vertex& function : functions_) std::ranges::sort(function.callees, std::greater());
  }

  StackTree build() && {
    for (Index function = 0; function < functions_.size(); ++function) {
      if (!functions_[function].called) add_root(function);
    }
    unfold();
    for (Index function = 0; function < functions_.size(); ++function) {
      if (functions_[function].nodes.empty()) add_root(function);  // It is in a cycle that nothing enters.
      unfold();
    }
    for (Index function = 0; function < functions_.size(); ++function) share_out(function);
    StackTree result = std::move(tree_).finish();
    result.warnings.emplace_back(
        "this file has callers but no whole stacks, so the stacks are estimates; `whittle run --calls` records real "
        "ones");
    return result;
  }

 private:
  static constexpr double lightest_share = 1e-5;
  static constexpr size_t most_repeated_nodes = 500'000;

  struct Vertex {
    double inclusive = 0;
    bool called = false;
    std::vector<std::pair<double, Index>> callees;  // The weight of each call and its callee, the heaviest first.
    // The weight and number of each of the function's nodes in the tree.
    std::vector<std::pair<double, Index>> nodes;
  };

  struct Candidate {
    double weight;
    Index parent;
    Index function;
    auto operator<=>(const Candidate&) const = default;
  };

  void add_root(Index function) { candidates_.push({functions_[function].inclusive, no_index, function}); }

  void unfold() {
    while (!candidates_.empty()) {
      const auto [weight, parent, index] = candidates_.top();
      candidates_.pop();
      Vertex& function = functions_[index];
      const bool first = function.nodes.empty();
      if (!first && (weight <= lightest_ || tree_.is_on_stack(parent, index) || ++repeated_ > most_repeated_nodes)) {
        continue;
      }
      const Index node = tree_.child(parent, index);
      function.nodes.emplace_back(weight, node);
      const double share = weight >= function.inclusive ? 1 : weight / function.inclusive;
      for (const auto& [whole_weight, callee] : function.callees) {
        if (!first && share * whole_weight <= lightest_) break;
        candidates_.push({share * whole_weight, node, callee});
      }
    }
  }

  /// Divides a function's self cost among its nodes by their weights. What rounding leaves over goes to the first.
  void share_out(Index function) {
    const auto& nodes = functions_[function].nodes;
    long double whole = 0;
    for (const auto& [weight, node] : nodes) whole += weight;
    for (size_t event = 0; event < profile_.events.size(); ++event) {
      const Count cost = self_[function][event];
      Count left = cost;
      for (const auto& [weight, node] : std::span(nodes).subspan(1)) {
        const auto part = static_cast<Count>(cost * static_cast<long double>(weight) / whole);
        tree_.self(node)[event] += part;
        left -= part;
      }
      tree_.self(nodes.front().second)[event] += left;
    }
  }

  const Profile& profile_;
  TreeBuilder tree_;
  CostTable self_;
  std::vector<Vertex> functions_;
  std::priority_queue<Candidate> candidates_;
  double lightest_ = 0;
  size_t repeated_ = 0;
};

}  // namespace

std::vector<Index> StackTree::stack(Index node) const {
  std::vector<Index> functions;
  functions.reserve(nodes[node].depth);
  for (; node != no_index; node = nodes[node].parent) functions.push_back(nodes[node].function);
  return functions;
}

StackTree stack_tree(const Profile& profile, size_t event) {
  if (!profile.call_nodes.empty()) return recorded_stacks(profile);
  return profile.call_edges.empty() ? inlining_stacks(profile) : StackEstimate(profile, event).build();
}

}  // namespace whittle
