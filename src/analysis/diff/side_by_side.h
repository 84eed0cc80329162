#pragma once

#include <string_view>
#include <vector>

#include "analysis/diff/diff.h"

namespace whittle {

struct AlignedLine {
  uint32_t old_line = 0;  ///< 0 for an added line.
  uint32_t new_line = 0;  ///< 0 for a removed line.
  std::string_view old_text;
  std::string_view new_text;
  Change cost;
};

/// Every line of both versions of a file, in the new one's order, each removed line after the line that it followed.
/// The text points into the profiles. Empty unless the file has an alignment, or source on its only side.
std::vector<AlignedLine> side_by_side(const Profile& before, const Profile& after, const FileChange& file);

}  // namespace whittle
