#pragma once

// Few blocks need a counter: what flows into a place flows out of it, so the counts on a spanning tree of the flow
// graph follow from the counts off it (Knuth, 1973).
//
//        outside ─▶ A ──taken──▶ C ─▶ outside        Count B and C. Then A = B + C, and a run through A
//                   └─fall─▶ B ─▶ outside            pays for one counter instead of two.
//
// Each block is an edge from its "in" node to its "out" node. Calls, returns and indirect jumps lead to one node,
// "outside", and so do the entries of open blocks; nothing is assumed about a call coming back. A taken branch would
// need a trampoline to count, but a block has at most one, so they form no cycle and all go into the tree. Of the
// rest, those that would cost most to count go in first.
//
// The tree also gives each node a potential: the work done on the way there that no counter shows yet.
// With those, each counter has a weight, and the total is a dot product that needs no graph.

#include <optional>
#include <vector>

#include "engine/translate/fragment.h"

namespace whittle::engine {

class CounterPlacement {
 public:
  explicit CounterPlacement(Fragment& fragment) : fragment_(fragment) {}

  /// Sets each block's counters and potential, and appends the counters' meanings.
  void run(std::vector<CounterMeaning>& meanings);

 private:
  /// A `protocol::Work` as one number, which adds and subtracts in one step.
  using Sum = int64_t;
  struct Node {
    uint32_t parent;
    Sum above_parent;  ///< In potential.
  };
  struct Candidate {
    uint32_t cost;
    uint16_t block;
    bool fall;
  };

  [[nodiscard]] Counter cheapest_in(const Block& block) const;
  [[nodiscard]] Counter::Way way_with(x86::FlagSet live) const;
  void estimate_frequencies();
  void list_candidates();

  /// The root of `node`'s tree, with the node's potential above that root's.
  Node locate(uint32_t node);
  /// Puts an edge in the tree, unless it would close a cycle: then it needs a counter, and this is its weight.
  std::optional<Sum> join(uint32_t from, uint32_t to, Sum work);
  std::optional<Sum> join(uint32_t from, const Edge& edge);

  Fragment& fragment_;
  std::vector<Node> nodes_;
  std::vector<uint32_t> frequencies_;
  std::vector<Candidate> candidates_;
};

}  // namespace whittle::engine
