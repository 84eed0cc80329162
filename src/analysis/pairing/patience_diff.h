#pragma once

#include <cstdint>
#include <span>
#include <vector>

namespace whittle {

/// A stretch of the old sequence that gives way to a stretch of the new. Either may be empty.
struct Hunk {
  uint32_t old_start = 0;
  uint32_t old_count = 0;
  uint32_t new_start = 0;
  uint32_t new_count = 0;
};

/// The differences between two sequences, in order, by libgit2's patience diff.
std::vector<Hunk> patience_diff(std::span<const uint64_t> before, std::span<const uint64_t> after);

}  // namespace whittle
