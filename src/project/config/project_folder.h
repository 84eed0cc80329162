#pragma once

#include <optional>
#include <string_view>

#include "base/files.h"

namespace whittle {

constexpr std::string_view config_file_name = "whittle.toml";

/// The nearest folder that has a whittle.toml: the current one, or one above it. The root of the file system counts
/// only if it is the current folder.
std::optional<Path> find_project_folder();

}  // namespace whittle
