#pragma once

// The runtime has no thread-local storage, since FS is the program's. It has the slots below the GS base instead.

#include <array>
#include <cstdint>

#include "engine/runtime/system/constants.h"

namespace whittle::engine {

/// One of the current thread's slots.
template <int offset>
struct Slot {
  static uint64_t get() {
    uint64_t word = 0;
    asm volatile("movq %%gs:%c1, %0" : "=r"(word) : "i"(offset));
    return word;
  }
  static void set(uint64_t word) { asm volatile("movq %0, %%gs:%c1" : : "r"(word), "i"(offset) : "memory"); }
};

/// Slots with no counters above them, for a thread that has no bank at the moment.
struct SpareSlots {
  static constexpr size_t count = SLOT_BYTES / sizeof(int64_t);
  std::array<int64_t, count> words{};

  /// What the GS base must be.
  int64_t* base() { return words.data() + words.size(); }
};

}  // namespace whittle::engine
