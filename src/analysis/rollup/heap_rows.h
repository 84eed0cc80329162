#pragma once

#include <span>

#include "profile/profile.h"

namespace whittle {

/// The innermost of a use's sites that is in the user's code, or else its first. `own` is from `own_frames`.
Index nearest_own_site(const Profile& profile, std::span<const Index> own, const HeapUse& use);

/// The calls of one kind that one line led to.
struct HeapRow {
  HeapAction action = HeapAction::allocate;
  Index frame = no_index;  ///< Any of the line's. None where the call itself was not counted.
  bool is_own = false;
  HeapCounts counts;
};

/// Largest first by `order`. The profile must have a heap.
std::vector<HeapRow> allocations_by_line(const Profile& profile, int64_t HeapCounts::* order);
/// The same for all the other calls.
std::vector<HeapRow> copies_by_line(const Profile& profile, int64_t HeapCounts::* order);

}  // namespace whittle
