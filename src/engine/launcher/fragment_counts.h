#pragma once

#include "engine/flow/flow_solver.h"
#include "engine/launcher/generation.h"
#include "engine/launcher/site_counts.h"

namespace whittle::launcher {

/// The counts of some fragments, before their flow is solved.
struct FragmentCounts {
  std::vector<int64_t> counters;
  std::vector<flow::FlowSolver::ExtraFlow> extra_flow;  ///< By block. It may be empty where there is none.

  /// Adds a stretch of another's counters and blocks to these, from the first on.
  void add(const FragmentCounts& other, Generation::Sizes first, Generation::Sizes sizes);
  /// Turns one fragment's counts into counts by instruction, and hands on what flows into earlier fragments. Returns
  /// the times that each of its blocks ran, which are valid until the solver's next use.
  std::span<const int64_t> spread(const Generation::Fragment& fragment, flow::FlowSolver& solver, SiteCounts& sites);
};

}  // namespace whittle::launcher
