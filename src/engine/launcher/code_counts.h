#pragma once

#include "engine/flow/flow_solver.h"
#include "engine/launcher/space_log.h"

namespace whittle::launcher {

/// One space's counters, summed over its banks, on their way to becoming counts by instruction.
///
/// What a forked space counted in its parent's code it passes to the parent. So that code's flow is solved once,
/// however many children ran it.
class CodeCounts {
 public:
  explicit CodeCounts(const SpaceLog& log) : log_(log) {}

  /// One for each counter that the log has so far.
  std::span<int64_t> counters();
  /// Solves the space's own fragments. Its forked children must have passed their counts on.
  void spread_over(SiteCounts& sites);
  void pass_to(CodeCounts& parent) const;

 private:
  void make_room();
  void spread_early_exit(SiteCounts& sites, const protocol::EarlyExitRecord& early_exit, Count times) const;
  void spread_fragment(SiteCounts& sites, const LoggedFragment& fragment);

  const SpaceLog& log_;
  std::vector<int64_t> counters_;
  std::vector<flow::FlowSolver::ExtraFlow> extra_flow_;
  flow::FlowSolver solver_;
};

}  // namespace whittle::launcher
