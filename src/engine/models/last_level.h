#pragma once

// The last-level cache, which sees only the first level's misses. Each set is a list with its most recent line first.
// Lines are numbered from one, so that zeroed memory is an empty cache.

#include <bit>
#include <cstdint>
#include <utility>

#include "base/address.h"
#include "engine/models/model_memory.h"
#include "engine/protocol/settings.h"

namespace whittle::models {

class LastLevel {
 public:
  LastLevel(protocol::CacheGeometry geometry, ModelMemory& memory)
      : line_shift_(std::countr_zero(geometry.line_bytes)),
        ways_(geometry.ways),
        set_mask_(geometry.sets() - 1),
        lines_(memory.take<uint64_t>((set_mask_ + 1) * ways_)),
        memory_(memory) {}

  void clear() { memory_.zero_pages(lines_, (set_mask_ + 1) * ways_ * sizeof *lines_); }
  /// Warms the real processor's cache for a `misses` that is soon to come.
  void prefetch(Address address) const { __builtin_prefetch(set_of(line_number(address))); }

  bool misses(Address address, unsigned size) {
    bool missed = false;
    for (uint64_t line = line_number(address); line <= line_number(address + (size - 1)); ++line) {
      missed |= line_misses(line);
    }
    return missed;
  }

 private:
  [[nodiscard]] uint64_t line_number(Address address) const { return (value(address) >> line_shift_) + 1; }
  [[nodiscard]] uint64_t* set_of(uint64_t line) const { return lines_ + ((line & set_mask_) * ways_); }

  /// Puts the line first, and moves the others back until its old copy, or else the oldest, drops out.
  bool line_misses(uint64_t line) {
    uint64_t* const set = set_of(line);
    uint64_t moving = line;
    for (uint32_t way = 0; way < ways_; ++way) {
      std::swap(moving, set[way]);
      if (moving == line) return false;
    }
    return true;
  }

  unsigned line_shift_;
  uint32_t ways_;
  uint64_t set_mask_;
  uint64_t* lines_;
  ModelMemory& memory_;
};

}  // namespace whittle::models
