#pragma once

#include <string>

#include "profile/profile.h"

namespace whittle {

/// A function's name without what may change in the next build or run: the suffix of a clone, Rust's hashes,
/// a symbol version, and the depth that Callgrind adds in a recursion.
std::string stable_name(const Profile& profile, Index function);

}  // namespace whittle
