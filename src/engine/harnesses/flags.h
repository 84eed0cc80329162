#pragma once

#include <algorithm>
#include <span>
#include <string>
#include <vector>

namespace whittle::harnesses {

/// For a harness that refuses a flag that is given twice.
inline std::vector<std::string> flags_not_given(std::initializer_list<std::string_view> wanted,
                                                std::span<const std::string> given) {
  const auto name_of = [](std::string_view word) { return word.substr(0, word.find('=')); };
  std::vector<std::string> missing;
  for (const std::string_view flag : wanted) {
    if (std::ranges::count(given, name_of(flag), name_of) == 0) missing.emplace_back(flag);
  }
  return missing;
}

}  // namespace whittle::harnesses
