#pragma once

#include <map>
#include <set>

#include "base/files.h"
#include "engine/harnesses/harness.h"

namespace whittle {

/// Where the file has the functions that the harness's description names, each with its row there. Throws `uncountable`
/// where one that must be called has been inlined, and adds to `warnings` where that cannot be told.
std::map<FileAddress, uint8_t> harness_entries(const Path& path, const harnesses::Description& harness,
                                               std::set<std::string>& warnings);

}  // namespace whittle
