#pragma once

#include <string_view>

namespace whittle {

inline bool has_wildcard(std::string_view typed) { return typed.find_first_of("*?") != std::string_view::npos; }

/// As `names_function`, beside which it is defined, but `*` and `?` match. They look into parameters only if the glob
/// has a parenthesis, and into template arguments only if it has a bracket.
bool glob_names_function(std::string_view glob, std::string_view name);

}  // namespace whittle
