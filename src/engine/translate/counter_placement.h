#pragma once

// Chooses the edges of a fragment's flow graph that get counters, as flow/spanning_tree.h explains, and the cheapest
// place and way to step each.
//
// A taken branch would need a trampoline to count. But a block has at most one, so they form no cycle and can all go
// into the tree. Of the other edges, those that would cost most to count go in first.

#include <optional>
#include <vector>

#include "engine/flow/spanning_tree.h"
#include "engine/translate/fragment.h"

namespace whittle::engine {

class CounterPlacement {
 public:
  explicit CounterPlacement(Fragment& fragment) : fragment_(fragment) {}

  /// Sets each block's counters and potential, and appends the counters' meanings.
  void run(std::vector<CounterMeaning>& meanings);

 private:
  /// A `Work` as one number, which adds and subtracts in one step.
  using Sum = int64_t;
  /// An edge that could have a counter. It is one number, by which the dearest come first.
  class Candidate {
   public:
    Candidate(uint32_t cost, size_t block, bool is_fall)
        : number_(uint64_t{~cost} << 32 | block << 1 | (is_fall ? 1 : 0)) {}

    [[nodiscard]] uint32_t block() const { return static_cast<uint32_t>(number_) >> 1; }
    /// The edge by which the block falls through, and not the block itself.
    [[nodiscard]] bool is_fall() const { return (number_ & 1) != 0; }
    bool operator<(Candidate other) const { return number_ < other.number_; }

   private:
    uint64_t number_;
  };

  [[nodiscard]] Counter cheapest_in(const Block& block) const;
  [[nodiscard]] Counter::Way way_with(x86::FlagSet live) const;
  void estimate_frequencies();
  void list_candidates();

  /// Offers the tree the edge by which a block ends.
  std::optional<Sum> offer(size_t block, const Edge& edge);

  Fragment& fragment_;
  flow::SpanningTree tree_;
  std::vector<uint32_t> frequencies_;  ///< A guess for each block, from the shape of the code alone.
  std::vector<uint8_t> is_loop_head_;
  std::vector<Candidate> candidates_;
};

}  // namespace whittle::engine
