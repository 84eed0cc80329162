#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/files.h"

namespace whittle {

/// All of a process's variables, each as NAME=VALUE.
using Environment = std::vector<std::string>;

Environment current_environment();

/// `environment` with `changes` laid over it: NAME=VALUE sets a variable and NAME alone removes it.
Environment with_variables(Environment environment, const std::vector<std::string>& changes);

/// The value of PATH in `environment`, and the last one if there are several.
std::optional<std::string_view> search_path_in(const Environment& environment);

/// The executable called `name` in the colon-separated `search_path`, by default our PATH.
std::optional<Path> find_program(std::string_view name, std::optional<std::string_view> search_path = std::nullopt);

}  // namespace whittle
