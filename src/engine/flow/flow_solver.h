#pragma once

// Recovers every block's count from the few that were counted (see spanning_tree.h). The uncounted edges form a tree,
// so some node always has only one of them left, and what flows in and out of that node gives that edge's count.

#include <span>
#include <vector>

#include "engine/protocol/records.h"

namespace whittle::flow {

class FlowSolver {
 public:
  /// Passages through one block that no counter of its own fragment shows: those that came from a later fragment, less
  /// those that a signal ended.
  struct ExtraFlow {
    int64_t into_start = 0;
    int64_t into_end = 0;
  };

  /// Returns the times that each of one fragment's `blocks` ran through; valid until the next call.
  ///
  /// `first` is the number of the fragment's first block, and `counters` starts with its first counter. `extra` has an
  /// element for each block of the space, and gains what flows on into earlier fragments. So solve the newest first.
  std::span<const int64_t> solve(std::span<const protocol::BlockRecord> blocks, uint32_t first,
                                 std::span<const int64_t> counters, std::span<ExtraFlow> extra);
  /// For the same blocks, the times that each went on to the instruction after its last.
  [[nodiscard]] std::span<const int64_t> falls() const { return falls_; }

 private:
  struct Node {
    int64_t surplus = 0;  ///< Known flow in, less known flow out.
    uint32_t unknown_edges = 0;
    uint32_t sum_of_edge_numbers = 0;  ///< When one edge is left, this is its number.
  };
  struct Edge {
    uint32_t from;
    uint32_t to;
    int64_t* result;  ///< Gains the edge's count; null where nobody wants it.
  };

  /// `count` is null for an edge of the tree.
  void add_edge(Edge edge, const int64_t* count);
  /// Solves the node's last unknown edge, if it has only one, and goes on with the node at that edge's other end.
  void solve_from_leaf(uint32_t node);

  std::vector<Node> nodes_;
  std::vector<Edge> unknown_edges_;
  std::vector<int64_t> counts_;
  std::vector<int64_t> falls_;
};

}  // namespace whittle::flow
