#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace whittle {

/// The non-empty pieces of `text` between separators.
std::vector<std::string> pieces(std::string_view text, char separator);

}  // namespace whittle
