#pragma once

// Chooses the edges of a fragment's flow graph that get counters, as flow/spanning_tree.h explains, and the cheapest
// place and way to step each.
//
// The edges that would cost most to count go into the tree first. A taken branch needs a trampoline to count. The first
// tier only guesses at frequencies, and does without those: a block has at most one such edge, so they form no cycle
// and can all go into the tree.

#include <bit>
#include <optional>
#include <vector>

#include "engine/flow/spanning_tree.h"
#include "engine/translate/fragment.h"

namespace whittle::engine {

class CounterPlacement {
 public:
  explicit CounterPlacement(Fragment& fragment) : fragment_(fragment) {}

  /// Sets each block's counters, potential and alarm, and appends the counters' meanings.
  void run(std::vector<CounterMeaning>& meanings);

 private:
  /// A `Work` as one number, which adds and subtracts in one step.
  using Sum = int64_t;
  enum class Part : uint8_t { block, fall, taken };
  /// An edge that could have a counter. It is one number, by which the dearest come first.
  class Candidate {
   public:
    Candidate(float cost, size_t block, Part part)
        : number_(uint64_t{~std::bit_cast<uint32_t>(cost)} << 32 | block << 2 | static_cast<size_t>(part)) {}

    [[nodiscard]] uint32_t block() const { return static_cast<uint32_t>(number_) >> 2; }
    [[nodiscard]] Part part() const { return static_cast<Part>(number_ & 3); }
    bool operator<(Candidate other) const { return number_ < other.number_; }

   private:
    uint64_t number_;
  };

  [[nodiscard]] bool may_count_taken(const Block& block) const;
  [[nodiscard]] Counter cheapest_in(const Block& block) const;
  [[nodiscard]] Counter::Way way_with(x86::FlagSet live) const;
  void estimate_frequencies();
  void list_candidates();
  void list_hot_candidates();
  void place_alarms();
  bool place_alarm(Block& block, int32_t amount) const;

  /// Offers the tree the edge by which a block ends.
  std::optional<Sum> offer(size_t block, const Edge& edge);

  Fragment& fragment_;
  flow::SpanningTree tree_;
  std::vector<uint32_t> frequencies_;  ///< A guess for each block, from the shape of the code alone.
  std::vector<uint8_t> is_loop_head_;
  std::vector<Candidate> candidates_;
};

}  // namespace whittle::engine
