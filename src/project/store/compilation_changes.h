#pragma once

#include <set>
#include <string>
#include <vector>

#include "project/store/result.h"

namespace whittle {

/// "WHAT: GONE -> CAME"; empty where the sets are the same.
std::string set_change(std::string_view what, const std::set<std::string>& before, const std::set<std::string>& after);

/// "compiler: OLD -> NEW" and "flags: OLD -> NEW", for the programs and libraries that are on both sides.
std::vector<std::string> compilation_changes(const Compilations& before, const Compilations& after);

/// Whether one of those changes is of the compiler.
bool compiler_changed(const Compilations& before, const Compilations& after);

}  // namespace whittle
