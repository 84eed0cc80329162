#pragma once

#include <string>
#include <string_view>

namespace whittle {

/// A path from the debug information as profiles have it, without "." and "..".
std::string tidy_path(std::string_view path);

}  // namespace whittle
