#pragma once

// What `--heap` counts for each call site. Shared by the profile and the engine's runtime.

#include <algorithm>
#include <array>
#include <cstdint>

namespace whittle {

/// Profiles store these as numbers, so new ones go at the end.
enum class HeapAction : uint8_t { allocate, copy, fill, compare, read, write };

/// The largest size of each class but the last.
inline constexpr auto size_class_limits = std::to_array<uint64_t>({0, 8, 16, 32, 64, 256, 1024, 4096, 65536});

constexpr size_t size_class_of(uint64_t size) {
  return std::ranges::lower_bound(size_class_limits, size) - size_class_limits.begin();
}

/// A block is short-lived if the thread that allocated it frees it within so many instructions.
constexpr int64_t short_life_instructions = 1000;

struct HeapCounts {
  int64_t calls = 0;
  int64_t bytes = 0;
  std::array<int64_t, size_class_limits.size() + 1> calls_by_size{};

  // The rest are for allocations.
  int64_t short_lived = 0;
  int64_t regrown = 0;      ///< The calls of `realloc` that made a block larger.
  int64_t bytes_added = 0;  ///< By those calls.
  int64_t blocks_at_peak = 0;
  int64_t bytes_at_peak = 0;
  int64_t blocks_left = 0;  ///< When the process ended.
  int64_t bytes_left = 0;

  /// Calls `visit` with each count of `one` and the same count of each of the `others`.
  static constexpr void for_each(auto visit, auto& one, auto&... others) {
    for (const auto member : {&HeapCounts::calls, &HeapCounts::bytes, &HeapCounts::short_lived, &HeapCounts::regrown,
                              &HeapCounts::bytes_added, &HeapCounts::blocks_at_peak, &HeapCounts::bytes_at_peak,
                              &HeapCounts::blocks_left, &HeapCounts::bytes_left}) {
      visit(one.*member, others.*member...);
    }
    for (size_t size = 0; size < one.calls_by_size.size(); ++size) {
      visit(one.calls_by_size[size], others.calls_by_size[size]...);
    }
  }

  HeapCounts& operator+=(const HeapCounts& more) {
    for_each([](int64_t& sum, int64_t count) { sum += count; }, *this, more);
    return *this;
  }
  bool operator==(const HeapCounts&) const = default;
};

}  // namespace whittle
