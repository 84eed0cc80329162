#pragma once

#include <string_view>

namespace whittle {

/// In `pattern`, `*` stands for any text and `?` for any one byte. Unlike `fnmatch` it gives no meaning to brackets and
/// backslashes, which functions have in their names, and it needs no libc, which the engine's runtime lacks.
constexpr bool matches_glob(std::string_view pattern, std::string_view text) {
  size_t next = 0;
  size_t after_star = std::string_view::npos;
  size_t star_took_up_to = 0;
  for (size_t at = 0; at < text.size();) {
    if (next < pattern.size() && pattern[next] == '*') {
      after_star = ++next;
      star_took_up_to = at;
    } else if (next < pattern.size() && (pattern[next] == '?' || pattern[next] == text[at])) {
      ++next;
      ++at;
    } else if (after_star != std::string_view::npos) {
      next = after_star;
      at = ++star_took_up_to;
    } else {
      return false;
    }
  }
  return pattern.find_first_not_of('*', next) == std::string_view::npos;
}

}  // namespace whittle
