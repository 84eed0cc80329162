#pragma once

#include <set>
#include <string>
#include <vector>

#include "project/config.h"
#include "project/result.h"

namespace whittle {

/// Changes when the tools or the variables that the build depends on do. Worked out once for each build command.
std::string toolchain_fingerprint(const Config& config);

/// "WHAT: GONE -> CAME"; empty where the sets are the same.
std::string set_change(std::string_view what, const std::set<std::string>& before, const std::set<std::string>& after);

/// "compiler: OLD -> NEW" and "flags: OLD -> NEW", for the programs and libraries that are on both sides.
std::vector<std::string> compilation_changes(const Compilations& before, const Compilations& after);

}  // namespace whittle
