#pragma once

// Cachegrind's model: set-associative, least recently used, write-allocate, and a last level that sees only misses.
// Lines are numbered from one, so that zeroed memory is an empty cache.

#include <algorithm>
#include <array>
#include <cstdint>
#include <utility>

#include "engine/raw_counts.h"

namespace whittle::engine {

/// Each set is a list with its most recent line first.
class ListCache {
 public:
  explicit ListCache(raw::CacheGeometry geometry);
  void clear();

  bool misses(uint64_t address, unsigned size) {
    bool missed = false;
    for (uint64_t line = address >> line_shift_; line <= (address + size - 1) >> line_shift_; ++line)
      missed |= line_misses(line + 1);
    return missed;
  }

 private:
  bool line_misses(uint64_t number) {
    uint64_t* const set = lines_ + ((number & set_mask_) * ways_);
    uint64_t moving = number;
    for (uint32_t way = 0; way < ways_; ++way) {
      std::swap(moving, set[way]);
      if (moving == number) return false;
    }
    return true;
  }

  unsigned line_shift_;
  uint32_t ways_;
  uint64_t set_mask_;
  uint64_t* lines_;
};

/// The same results for the two first levels, where nearly every access hits, but in a way that is anyone's guess.
/// A direct-mapped table of hints says where a line is, so a hit is one comparison and a time stamp, and only a miss
/// looks at the set.
class FirstLevel {
 public:
  enum Side : uint8_t { data, instructions };
  /// A line's number, above its place among all ways.
  using Hint = uint64_t;
  static constexpr unsigned place_bits = 21;
  static constexpr size_t hints_per_side = 4096;
  /// The table has two more sides, which match nothing, for the player to look up what is no access at all.
  static constexpr size_t hint_count = 4 * hints_per_side;

  FirstLevel(raw::CacheGeometry data, raw::CacheGeometry instructions);
  void clear();

  [[nodiscard]] unsigned line_shift(Side side) const { return caches_[side].line_shift; }
  [[nodiscard]] bool is_direct_mapped(Side side) const { return caches_[side].ways == 1; }
  [[nodiscard]] const Hint* hints() const { return hints_; }
  [[nodiscard]] uint64_t* stamps() const { return stamps_; }
  static uint64_t place_of(Hint hint) { return hint & ((1U << place_bits) - 1); }

  [[gnu::always_inline]] bool misses(Side side, uint64_t address, unsigned size, uint64_t& now) {
    const unsigned shift = caches_[side].line_shift;
    bool missed = false;
    for (uint64_t line = address >> shift; line <= (address + size - 1) >> shift; ++line) {
      if (const Hint hint = hints_[(side * hints_per_side) + ((line + 1) % hints_per_side)];
          hint >> place_bits == line + 1) {
        stamps_[place_of(hint)] = ++now;
        continue;
      }
      missed |= caches_[side].ways == 8 ? line_misses(side, line + 1, ++now, 8)
                                        : line_misses(side, line + 1, ++now, caches_[side].ways);
    }
    return missed;
  }

 private:
  struct Cache {
    unsigned line_shift;
    uint32_t ways;
    uint64_t set_mask;
    uint64_t first_place;
  };

  /// Has no branch that depends on the set's contents.
  [[gnu::always_inline]] bool line_misses(Side side, uint64_t number, uint64_t now, uint32_t ways) {
    const uint64_t set = caches_[side].first_place + ((number & caches_[side].set_mask) * ways);
    // The line's own way counts as the oldest.
    uint64_t oldest = UINT64_MAX;
#pragma GCC unroll 8
    for (uint64_t place = set; place < set + ways; ++place) {
      const uint64_t other = -static_cast<uint64_t>(numbers_[place] != number);
      oldest = std::min(oldest, ((stamps_[place] + 1) << place_bits & other) | place);
    }
    const uint64_t place = place_of(oldest);
    const uint64_t evicted = std::exchange(numbers_[place], number);
    Hint* const hints = hints_ + (side * hints_per_side);
    Hint& stale = hints[evicted % hints_per_side];
    stale &= -static_cast<uint64_t>(stale >> place_bits != evicted);
    hints[number % hints_per_side] = number << place_bits | place;
    stamps_[place] = now;
    return evicted != number;
  }

  std::array<Cache, 2> caches_;
  size_t places_;
  Hint* hints_;
  uint64_t* numbers_;
  uint64_t* stamps_;
};

}  // namespace whittle::engine
