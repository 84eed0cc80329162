#pragma once

#include <string>
#include <vector>

#include "base/files.h"

namespace whittle {

// These hashes are stored, and name stored things, so they must never change.

/// Each part is hashed with its length, so that no two different lists give the same text to the hash.
std::string hash_of_parts(const std::vector<std::string>& parts);

/// Takes little memory however large the file. Empty, with errno set, where it cannot be read.
std::string hash_of_file(const Path& path);

/// The same, remembered until we exit: for system libraries and released builds, which many results name.
std::string hash_of_stable_file(const Path& path);

}  // namespace whittle
