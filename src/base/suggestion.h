#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace whittle {

/// "did you mean `timeout`?" where `wrong` looks like a slip for one of `choices`, and otherwise a list of them.
std::string suggestion(std::string_view wrong, const std::vector<std::string>& choices);

}  // namespace whittle
