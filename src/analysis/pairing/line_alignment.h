#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

namespace whittle {

class SourceLines;

/// Each line's counterpart in the other version of a file, or 0. Lines count from 1.
struct LineAlignment {
  LineAlignment(size_t old_lines, size_t new_lines) : new_of_old(old_lines + 1), old_of_new(new_lines + 1) {}

  std::vector<uint32_t> new_of_old;
  std::vector<uint32_t> old_of_new;
};

/// Pairs the lines that stayed, moved, were re-indented or were lightly edited. Swapping the sides swaps the result.
LineAlignment align_lines(const SourceLines& before, const SourceLines& after);

}  // namespace whittle
