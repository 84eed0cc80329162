#pragma once

// Recovers every block's count from the few that were counted (see counter_placement.h). The uncounted edges form a
// tree, so some node always has only one of them left, and what flows in and out of that node gives its count.

#include <span>
#include <vector>

#include "engine/protocol/records.h"

namespace whittle::flow {

class FlowSolver {
 public:
  /// Passages that the counters do not show, for each block of the space: from later fragments, or ended by a signal.
  struct ExtraFlow {
    int64_t into_start = 0;
    int64_t into_end = 0;
  };

  /// Returns the times that each block ran through. Adds to `extra` what flows on into earlier fragments.
  std::span<const int64_t> solve(std::span<const protocol::BlockRecord> blocks, uint32_t first,
                                 std::span<const int64_t> counters, std::span<ExtraFlow> extra);

 private:
  struct Node {
    int64_t surplus = 0;  ///< Known flow in, less known flow out.
    uint32_t unknown_edges = 0;
    uint32_t edge_sum = 0;  ///< So the last one is known by its number.
  };
  struct Edge {
    uint32_t from, to;
    int64_t* result;
  };

  void add_edge(Edge edge, const int64_t* count);
  void peel(uint32_t node);

  std::vector<Node> nodes_;
  std::vector<Edge> edges_;
  std::vector<int64_t> counts_;
};

}  // namespace whittle::flow
