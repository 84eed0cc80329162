#pragma once

// Enough of a reading of other tools' files for `whittle init` to guess from.

#include <set>
#include <string>
#include <vector>

#include "base/files.h"

namespace whittle {

using Words = std::vector<std::string>;

/// The words of a build file's lines, without its comments and punctuation.
std::vector<Words> lines_of_words(const Path& file, std::string_view punctuation);

/// The commands of the CMakeLists.txt in `subfolder` of `project`. Each is its name, in lower case, and then its
/// arguments, with the variables filled in that this file and those above it plainly set.
std::vector<Words> cmake_commands(const Path& project, const Path& subfolder = {});

/// The words of each `if` that a program of that subfolder stands in, there or in a folder above. Those after a NOT are
/// left out.
std::set<std::string> cmake_conditions_of(const Path& project, const Path& subfolder, const std::string& target);

/// Each is a target and then its prerequisites, with the variables that the file plainly sets filled in.
std::vector<Words> make_rules(const Path& file);

/// Empty where the folder has none.
Path makefile_in(const Path& folder);

}  // namespace whittle
