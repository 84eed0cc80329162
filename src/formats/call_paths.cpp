#include "formats/call_paths.h"

#include <absl/container/flat_hash_map.h>
#include <fmt/core.h>

#include <algorithm>
#include <queue>

namespace whittle {
namespace {

class PathTree {
 public:
  explicit PathTree(size_t events) { paths_.self = CostTable(events); }

  Index child(Index parent, Index function) {
    if (parent != no_index && paths_.nodes[parent].depth == CallPaths::deepest) {
      parent = paths_.nodes[parent].parent;
      cut_ = true;
    }
    const auto [entry, added] = children_.try_emplace({parent, function}, paths_.nodes.size());
    if (added) {
      paths_.nodes.push_back({parent, function, parent == no_index ? 1 : paths_.nodes[parent].depth + 1});
      paths_.self.add_row();
    }
    return entry->second;
  }

  [[nodiscard]] bool is_on_stack(Index node, Index function) const {
    while (node != no_index && paths_.nodes[node].function != function) node = paths_.nodes[node].parent;
    return node != no_index;
  }

  std::span<Count> self(Index node) { return paths_.self[node]; }

  CallPaths finish() && {
    if (cut_) {
      paths_.warnings.push_back(fmt::format(
          "stacks are cut to {} frames, keeping the innermost; --format callgrind has every call", CallPaths::deepest));
    }
    return std::move(paths_);
  }

 private:
  CallPaths paths_;
  absl::flat_hash_map<std::pair<Index, Index>, Index> children_;
  bool cut_ = false;
};

CallPaths recorded_paths(const Profile& profile) {
  PathTree tree(profile.events.size());
  std::vector<Index> placed;
  for (const auto& [parent, site, function, calls] : profile.call_nodes) {
    const Index node = tree.child(parent == no_index ? no_index : placed[parent], function);
    add_costs(tree.self(node), profile.call_node_costs[placed.size()]);
    placed.push_back(node);
  }
  return std::move(tree).finish();
}

CallPaths inlining_paths(const Profile& profile) {
  PathTree tree(profile.events.size());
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
class PathEstimate {
 public:
  PathEstimate(const Profile& profile, size_t event)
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

  CallPaths paths() && {
    for (Index function = 0; function < functions_.size(); ++function) {
      if (!functions_[function].called) add_root(function);
    }
    unfold();
    for (Index function = 0; function < functions_.size(); ++function) {
      if (functions_[function].places.empty()) add_root(function);  // In a cycle that nothing enters.
      unfold();
    }
    for (Index function = 0; function < functions_.size(); ++function) share_out(function);
    CallPaths result = std::move(tree_).finish();
    result.warnings.emplace_back(
        "this file has callers but no whole stacks, so the stacks are estimates; `whittle run --calls` records real "
        "ones");
    return result;
  }

 private:
  static constexpr double lightest_share = 1e-5;
  static constexpr size_t most_repeated_places = 500'000;

  struct Vertex {
    double inclusive = 0;
    bool called = false;
    std::vector<std::pair<double, Index>> callees;  // With weights, heaviest first.
    std::vector<std::pair<double, Index>> places;   // Its nodes, with weights.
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
      const bool first = function.places.empty();
      if (!first && (weight <= lightest_ || tree_.is_on_stack(parent, index) || ++repeated_ > most_repeated_places)) {
        continue;
      }
      const Index node = tree_.child(parent, index);
      function.places.emplace_back(weight, node);
      const double share = weight >= function.inclusive ? 1 : weight / function.inclusive;
      for (const auto& [whole_weight, callee] : function.callees) {
        if (!first && share * whole_weight <= lightest_) break;
        candidates_.push({share * whole_weight, node, callee});
      }
    }
  }

  /// What rounding leaves goes to the function's first place.
  void share_out(Index function) {
    const auto& places = functions_[function].places;
    long double whole = 0;
    for (const auto& [weight, node] : places) whole += weight;
    for (size_t event = 0; event < profile_.events.size(); ++event) {
      const Count cost = self_[function][event];
      Count left = cost;
      for (const auto& [weight, node] : std::span(places).subspan(1)) {
        const auto part = static_cast<Count>(cost * static_cast<long double>(weight) / whole);
        tree_.self(node)[event] += part;
        left -= part;
      }
      tree_.self(places.front().second)[event] += left;
    }
  }

  const Profile& profile_;
  PathTree tree_;
  CostTable self_;
  std::vector<Vertex> functions_;
  std::priority_queue<Candidate> candidates_;
  double lightest_ = 0;
  size_t repeated_ = 0;
};

}  // namespace

std::vector<Index> CallPaths::stack(Index node) const {
  std::vector<Index> functions;
  functions.reserve(nodes[node].depth);
  for (; node != no_index; node = nodes[node].parent) functions.push_back(nodes[node].function);
  return functions;
}

CallPaths call_paths(const Profile& profile, size_t event) {
  if (!profile.call_nodes.empty()) return recorded_paths(profile);
  return profile.call_edges.empty() ? inlining_paths(profile) : PathEstimate(profile, event).paths();
}

}  // namespace whittle
