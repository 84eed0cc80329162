#pragma once

#include <span>
#include <string>

#include "profile/profile.h"

namespace whittle {

/// Costs by file, source function and line.
std::string cachegrind_text(const Profile& profile);

/// Costs by object, function, instruction and line, and `calls`, which are sorted by caller. Calls are between symbols,
/// so where there are any, inlined code counts for its symbol; otherwise for its source function.
std::string callgrind_text(const Profile& profile, std::span<const CallEdge> calls);

/// `site` is the instruction that made the calls, or no_index where the profile does not say.
struct WrittenCalls {
  CallEdge edge;
  Index site = no_index;
};

/// The same, with each call on the line that made it.
std::string callgrind_text_with_sites(const Profile& profile, std::span<const WrittenCalls> calls);

}  // namespace whittle
