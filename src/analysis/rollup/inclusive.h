#pragma once

// Inclusive cost by call site, by line and by inlined function, for a profile that `has_call_sites`.

#include <span>

#include "profile/profile.h"

namespace whittle {

/// The calls that one instruction made of one function.
struct SiteCalls {
  Index site = no_index;  ///< None where it is unknown.
  Index caller = no_index;
  Index callee = no_index;
  Count calls = 0;
  Costs cost;
  bool is_recursive = false;  ///< Some of them led back into the caller.
};

enum class Recursion : uint8_t {
  /// A call's cost leaves out any later run of its caller, whose own lines have that. So the lines of a function add up
  /// to its inclusive cost.
  to_innermost_line,
  /// A call has all of its cost, unless the same caller is calling the same callee already. So the sites add up to the
  /// edges of the `CallGraph`.
  to_outermost_call,
};

/// In order of caller and site.
std::vector<SiteCalls> calls_by_site(const Profile& profile, Recursion recursion);

/// That of the calls' site, unless an inlined copy has called its own function. As in any recursion, the function's
/// lines then have that cost already, so it goes to the line at which the copy was inlined.
Index frame_to_charge(const Profile& profile, std::span<const Index> merged_into, const SiteCalls& calls);

/// For each frame: its own instructions, those inlined at it, and the calls of both.
CostTable inclusive_by_frame(const Profile& profile);

struct InclusiveByFunction {
  CostTable costs;
  /// An inlined copy ran within a call from another, and the paths do not say how much. The cost is then a lower bound.
  std::vector<bool> is_at_least;
};

/// What ran while each source function was running, called or inlined. `merged_into` is from `source_functions`.
InclusiveByFunction inclusive_by_function(const Profile& profile, std::span<const Index> merged_into);

}  // namespace whittle
