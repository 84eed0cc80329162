#pragma once

#include <map>
#include <set>

#include "profile/profile.h"

namespace whittle {

/// What one source file has code for, whether or not that ran.
struct FileInventory {
  std::set<uint32_t> lines;
  std::map<uint32_t, std::string> functions;  ///< One for each line at which any is defined.
};

/// By path, spelt as a profile has it. Nothing if the object's file is gone, or is no longer the build that ran.
std::optional<std::map<std::string, FileInventory>> code_inventory(const Object& object);

}  // namespace whittle
