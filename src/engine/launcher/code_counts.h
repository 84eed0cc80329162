#pragma once

#include "engine/flow/flow_solver.h"
#include "engine/launcher/generation.h"
#include "engine/launcher/site_counts.h"

namespace whittle::launcher {

/// One generation's counters, summed over its banks, on their way to becoming counts by instruction.
///
/// What a forked space counted in its parent's code it passes to the parent. So that code's flow is solved once,
/// however many children ran it.
class CodeCounts {
 public:
  explicit CodeCounts(const Generation& generation) : generation_(generation) {}

  /// One for each counter that the generation has so far.
  std::span<int64_t> counters();
  /// Solves the generation's own fragments. Its forked children must have passed their counts on.
  void spread_over(SiteCounts& sites);
  void pass_to(CodeCounts& parent) const;
  /// For counts that cannot be mixed with the parent's: solves the ancestors' fragments as well.
  void spread_with_inherited_over(SiteCounts& sites) &&;

 private:
  void make_room();
  void spread_early_exit(SiteCounts& sites, const protocol::EarlyExitRecord& early_exit, Count times) const;
  void spread_fragment(SiteCounts& sites, const Generation::Fragment& fragment);

  const Generation& generation_;
  std::vector<int64_t> counters_;
  std::vector<flow::FlowSolver::ExtraFlow> extra_flow_;
  flow::FlowSolver solver_;
};

}  // namespace whittle::launcher
