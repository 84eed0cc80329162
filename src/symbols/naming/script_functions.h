#pragma once

#include <map>
#include <span>

#include "engine/launcher/engine_run.h"

namespace whittle {

/// Functions of one name in one JavaScript file, as anonymous ones are, get a number in the order of their places:
/// "js::parse[#2]". A diff pairs such names by their lines, as it does lambdas.
void number_namesakes(std::span<GeneratedSymbol> symbols);

/// The line of each `def` and `class` of a Python file, by qualified name. Of several with one name, the first.
std::map<std::string, uint32_t> python_definitions(std::string_view text);

/// Python's map has no lines, so this finds them in the profile's copies of the files.
void find_python_lines(Profile& profile);

}  // namespace whittle
