#pragma once

// What all analyses of recorded call paths share. Nothing here recurses: a call tree may be a million deep.

#include <algorithm>
#include <utility>

#include "profile/profile.h"

namespace whittle {

/// Older profiles have paths but no sites.
inline bool has_call_sites(const Profile& profile) {
  return !profile.other_calls.empty() ||
         std::ranges::any_of(profile.call_nodes, [](const CallNode& node) { return node.call_site != no_index; });
}

/// Calls `enter` and `leave` with each node, depth first.
void walk_call_paths(const Profile& profile, auto enter, auto leave) {
  const std::vector<CallNode>& nodes = profile.call_nodes;
  std::vector<Index> first_child(nodes.size(), no_index);
  std::vector<Index> next_sibling(nodes.size(), no_index);
  Index node = no_index;
  for (Index child = nodes.size(); child-- > 0;) {
    Index& first = nodes[child].parent == no_index ? node : first_child[nodes[child].parent];
    next_sibling[child] = std::exchange(first, child);
  }
  while (node != no_index) {
    enter(node);
    if (first_child[node] != no_index) {
      node = first_child[node];
      continue;
    }
    leave(node);
    while (next_sibling[node] == no_index && nodes[node].parent != no_index) {
      node = nodes[node].parent;
      leave(node);
    }
    node = next_sibling[node];
  }
}

/// Hands out a count in parts that add up to it exactly, in proportion to weights that add up to `all_weights`.
class Apportioner {
 public:
  Apportioner(Count count, Count all_weights) : count_(count), weights_(all_weights) {}

  Count take(Count weight) {
    const Count part = weight >= weights_ ? count_
                       : weight <= 0      ? 0
                                          : static_cast<Count>(static_cast<__int128>(count_) * weight / weights_);
    count_ -= part;
    weights_ -= std::clamp<Count>(weight, 0, std::max<Count>(weights_, 0));
    return part;
  }

 private:
  Count count_;
  Count weights_;
};

/// Divides each node's calls and inclusive cost among the instructions that made them.
class CallOrigins {
 public:
  struct Origin {
    Index site;  ///< None where it is unknown, as for a signal's handler.
    Count calls;
    std::span<const Count> cost;
  };

  explicit CallOrigins(const Profile& profile);

  [[nodiscard]] std::span<const Count> inclusive(Index node) const { return inclusive_[node]; }

  /// Valid until the next call.
  std::span<const Origin> of(Index node) { return dividing(node, inclusive_[node]); }
  /// The same for a part of the node's inclusive cost. Unless that is all or nothing, or the node has only one site,
  /// the sites' shares of it are not known. They are then taken to be those of the whole.
  /// An exception is the cost without the caller's inner runs, as each site's part of those is on record.
  std::span<const Origin> dividing(Index node, std::span<const Count> part, bool without_inner_runs = false);

 private:
  const Profile& profile_;
  CostTable inclusive_;
  std::vector<Origin> origins_;
  Costs shares_;
};

}  // namespace whittle
