#pragma once

// The blocks and loops of the code that ran, from its bytes and counts.
//
// An indirect jump does not say where it went. So each function has one more node, which all of its indirect jumps lead
// to, and which leads to each block that ran more often than its other edges explain.

#include <absl/container/inlined_vector.h>

#include "profile/profile.h"

namespace whittle {

struct FlowEdge {
  Index block;  ///< The one at its other end.
  Count flow;
};

struct FlowBlock {
  Index first_site = 0;
  Index end_site = 0;
  Count runs = 0;
  Count entries = 0;      ///< The times that it was reached from another function.
  Index loop = no_index;  ///< The innermost that it is in.
  // Only the edges that were taken.
  absl::InlinedVector<FlowEdge, 2> out;
  absl::InlinedVector<FlowEdge, 2> in;
};

struct Loop {
  Index parent = no_index;  ///< Always a later loop.
  Index header = no_index;  ///< The block at which it is entered.
  Index latch = no_index;   ///< The block that most often goes back there.
  Index test = no_index;    ///< The site of the branch that stands for it in reports, if it has any.
  Count entries = 0;
  Count trips = 0;  ///< Of all entries together.
};

struct ControlFlow {
  std::vector<FlowBlock> blocks;
  std::vector<Loop> loops;
};

/// no_index if that instruction never ran. The sites must be in the native engine's order.
Index site_at(const Profile& profile, Index object, FileAddress address);

/// Whether the profile has what `control_flow` needs.
bool has_control_flow(const Profile& profile);
ControlFlow control_flow(const Profile& profile);

/// For each function, itself, or for a `.cold` piece the symbol that it was split from.
std::vector<Index> whole_symbols(const Profile& profile);

}  // namespace whittle
