#pragma once

// Cachegrind's model: set-associative, least recently used, write-allocate, and a last level that sees only misses.

#include <bit>
#include <cstdint>

#include "engine/raw_counts.h"

namespace whittle::engine {

/// Each set is a list with its most recent line first. Lines are stored plus one, so that zeroed memory is empty.
class ListCache {
 public:
  explicit ListCache(raw::CacheGeometry geometry);
  void clear();
  bool misses(uint64_t address, unsigned size);

 private:
  bool line_misses(uint64_t line);

  unsigned line_shift_;
  uint32_t ways_;
  uint64_t set_mask_;
  uint64_t* lines_;
};

/// The same results for a first level, where nearly every access hits, but in a way that is anyone's guess. A hit is
/// one comparison in a large direct-mapped table of the lines present, and a time stamp; only a miss looks at the set.
class StampCache {
 public:
  struct Line {
    uint64_t number;  ///< Plus one.
    uint64_t used;
  };
  static constexpr size_t table_size = 1U << 12;

  explicit StampCache(raw::CacheGeometry geometry);
  void clear();
  bool misses(uint64_t address, unsigned size, uint64_t now);

  [[nodiscard]] unsigned line_shift() const { return line_shift_; }
  Line* table() { return table_; }

 private:
  bool line_misses(uint64_t number, uint64_t now);
  [[nodiscard]] Line* set_of(uint64_t number) const { return sets_ + ((number & set_mask_) * ways_); }

  unsigned line_shift_;
  uint32_t ways_;
  uint64_t set_mask_;
  Line* table_;
  Line* sets_;  ///< A line's stamp here counts only while another line has its place in the table.
};

}  // namespace whittle::engine
