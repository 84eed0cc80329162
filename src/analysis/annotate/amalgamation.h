#pragma once

#include <string_view>
#include <vector>

#include "analysis/pairing/source_lines.h"

namespace whittle {

/// Consecutive lines of an amalgamation that came from one original file.
struct AmalgamationPart {
  std::string_view name;  ///< Empty between the marked files.
  uint32_t first_line = 0;
  uint32_t last_line = 0;
};

/// Divides a text by its marker comments, which may nest: SQLite's "Begin file btree.c" and "End of btree.c", and their
/// like in simdjson and zstd. The parts are in order and cover every line. None where there are no markers.
std::vector<AmalgamationPart> amalgamation_parts(const SourceLines& text);

}  // namespace whittle
