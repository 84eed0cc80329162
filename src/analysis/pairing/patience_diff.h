#pragma once

#include <cstdint>
#include <span>
#include <vector>

namespace whittle {

/// A stretch of the old sequence that gives way to a stretch of the new. Either may be empty. Items count from 0.
struct Hunk {
  uint32_t old_start = 0;
  uint32_t old_count = 0;
  uint32_t new_start = 0;
  uint32_t new_count = 0;

  bool operator==(const Hunk&) const = default;
};

/// The differences between two sequences, in order. What lies between the hunks is equal, and never empty.
std::vector<Hunk> patience_diff(std::span<const uint64_t> before, std::span<const uint64_t> after);

}  // namespace whittle
