#pragma once

#include "engine/launcher/shelves.h"
#include "engine/launcher/stored_counts.h"

namespace whittle::launcher {

struct CounterSteps {
  uint32_t counter;
  int64_t steps;
};

/// One generation's counters, summed over its banks, on their way to becoming counts by instruction.
///
/// What a forked space counted in its parent's code it passes to the parent. So that code's flow is solved once,
/// however many children ran it.
class CodeCounts {
 public:
  /// `shelves` is told which blocks have run, unless it is null.
  CodeCounts(const Generation& generation, Shelves* shelves) : generation_(generation), shelves_(shelves) {}

  void add(std::span<const CounterSteps> bank);
  /// Solves the generation's own fragments, and leaves its own pieces to `stored`. Its forked children must have passed
  /// their counts on.
  void spread_over(SiteCounts& sites, StoredCounts& stored);
  void pass_to(CodeCounts& parent) const;

  /// Solves some counts by themselves, in the ancestors' fragments too. It visits only the code that they reach, so
  /// that many small regions cost no more than one large one. There must be no other counts, and it leaves none.
  void spread_apart(std::span<const CounterSteps> bank, SiteCounts& sites);

 private:
  void make_room_for_counters() { counts_.counters.resize(generation_.sizes().counters); }
  void make_room();
  void spread_early_exit(SiteCounts& sites, const protocol::EarlyExitRecord& early_exit, Count times);
  void spread_fragment(SiteCounts& sites, const Generation::Fragment& fragment);

  const Generation& generation_;
  Shelves* shelves_;
  FragmentCounts counts_;
  flow::FlowSolver solver_;
};

}  // namespace whittle::launcher
