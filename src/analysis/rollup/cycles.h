#pragma once

#include <span>
#include <vector>

#include "profile/profile.h"

namespace whittle {

/// For each function, one member of its cycle. Two functions get the same one exactly if each can reach the other
/// through `edges`, which must be sorted by caller.
std::vector<Index> find_cycles(size_t functions, std::span<const CallEdge> edges);

}  // namespace whittle
