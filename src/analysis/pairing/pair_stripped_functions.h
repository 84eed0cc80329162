#pragma once

#include "analysis/pairing/pair_files.h"

namespace whittle {

/// A stripped function is named by its address, and an edit moves every later one. So those that kept their cost pair
/// up, and the others by their place between them. The items of `pairing` are the `groups` of functions.
void pair_stripped_functions(const ProfilePair& profiles, const Sides<std::vector<std::vector<Index>>>& groups,
                             Pairing& pairing);

}  // namespace whittle
