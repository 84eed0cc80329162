#pragma once

// The last-level cache, which sees only the first level's misses. Each set is a list with its most recent line first.
// Lines are numbered from one, so that zeroed memory is an empty cache.

#include <bit>
#include <cstdint>
#include <utility>

#include "engine/protocol/arena.h"
#include "engine/protocol/records.h"
#include "engine/protocol/vdso.h"
#include "engine/runtime/simulate/model_memory.h"
#include "engine/runtime/system/kernel.h"

namespace whittle::engine {

class LastLevel {
 public:
  LastLevel(protocol::CacheGeometry geometry, ModelMemory& memory)
      : line_shift_(std::countr_zero(geometry.line_bytes)),
        ways_(geometry.ways),
        set_mask_((geometry.size_bytes / geometry.line_bytes / ways_) - 1),
        lines_(memory.take<uint64_t>((set_mask_ + 1) * ways_)) {}

  void clear() { kernel(SYS_madvise, lines_, (set_mask_ + 1) * ways_ * sizeof *lines_, MADV_DONTNEED); }
  void prefetch(uint64_t address) const { __builtin_prefetch(set_of((address >> line_shift_) + 1)); }

  bool misses(uint64_t address, unsigned size) {
    bool missed = false;
    for (uint64_t line = address >> line_shift_; line <= (address + size - 1) >> line_shift_; ++line)
      missed |= line_misses(line + 1);
    return missed;
  }

 private:
  [[nodiscard]] uint64_t* set_of(uint64_t number) const { return lines_ + ((number & set_mask_) * ways_); }

  bool line_misses(uint64_t number) {
    uint64_t* const set = set_of(number);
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

}  // namespace whittle::engine
