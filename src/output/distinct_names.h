#pragma once

#include <span>
#include <string>

namespace whittle {

struct ShortenedName {
  std::string_view whole;
  std::string* shown = nullptr;
};

/// Makes names that differ look different, within `width` columns. Shortening leaves one template's instances alike, so
/// each of those gets the word in which it differs, as in "push_back [long]", and a number if that is not enough.
void keep_distinct(std::span<ShortenedName> names, size_t width);

}  // namespace whittle
