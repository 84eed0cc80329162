#pragma once

// Few edges need a counter. What flows into a node flows out of it, so the counts on a spanning tree of the flow graph
// follow from the counts off it (Knuth, 1973). This builds the tree; flow_solver.h recovers the counts.
//
// The tree also gives each node a potential: the work done on the way there from outside, along the tree. An edge off
// the tree then gets a weight, which is its own work plus the potential that it leaves, less the one that it reaches:
//
//   outside ─▶ A (3 instructions) ──taken──▶ C (2) ─▶ outside
//                                └─fall────▶ B (5) ─▶ outside
//
// With counters on B and C, the end of A has potential 3, B weighs 3 + 5 and C weighs 3 + 2. Along any walk the
// potentials cancel, so the work done is the sum of count times weight, plus the potential of the node reached.
// A total is therefore a dot product, which the runtime can take without any graph.

#include <cstdint>
#include <optional>
#include <vector>

#include "engine/flow/graph.h"

namespace whittle::flow {

/// Edges are offered one at a time, and each is taken unless it would close a cycle. Offer first those that would cost
/// most to count. This is union-find, with each node's potential kept relative to its parent's.
class SpanningTree {
 public:
  void start(size_t nodes) {
    links_.resize(nodes);
    for (uint32_t node = 0; node < nodes; ++node) links_[node] = {node, 0};
  }

  /// Returns nothing if the edge went into the tree. Otherwise it needs a counter, and this is its weight.
  std::optional<int64_t> offer(uint32_t from, uint32_t to, int64_t work) {
    const Link source = root_of(from);
    const Link destination = root_of(to);
    const int64_t surplus = source.potential_above + work - destination.potential_above;
    if (source.node == destination.node) return surplus;
    // The lower number becomes the root, so that `outside_node` stays one.
    if (source.node < destination.node) {
      links_[destination.node] = {source.node, surplus};
    } else {
      links_[source.node] = {destination.node, -surplus};
    }
    return std::nullopt;
  }

  /// Once every edge has been offered.
  int64_t potential(uint32_t node) { return root_of(node).potential_above; }

 private:
  /// Another node of the same tree, and how far a node's potential is above that one's.
  struct Link {
    uint32_t node;
    int64_t potential_above;
  };

  Link root_of(uint32_t node) {
    int64_t potential = 0;
    while (links_[node].node != node) {
      // Linking each node on the way to its grandparent keeps later searches short.
      Link& link = links_[node];
      const Link parents_link = links_[link.node];
      link = {parents_link.node, link.potential_above + parents_link.potential_above};
      potential += link.potential_above;
      node = link.node;
    }
    return {node, potential};
  }

  std::vector<Link> links_;
};

}  // namespace whittle::flow
