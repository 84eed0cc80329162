#pragma once

// The range in the low 2 GB that holds the code cache, its tables and its index.
//
// A huge page costs as much as forty small ones, and a small process fills several hundred of those. So the parts are
// placed to begin in just two huge pages. The index's heads are used from their end, where they meet the hot code. Cold
// code is scarce, and begins in small pages.
//
//   ... | <- heads, near routines, hot code -> | ... cold code -> ... | landing tables, pool -> | ...

#include "engine/runtime/memory/layout.h"
#include "engine/translate/translation.h"

namespace whittle::engine {

class Translator;

inline uint8_t* memory_of(CacheAddress code) { return reinterpret_cast<uint8_t*>(value(code)); }

/// Aims a branch in the cache. It must be one store, because another thread may be running the branch.
inline void link(CacheAddress branch_end, CacheAddress target) {
  const auto distance = static_cast<int32_t>(target - branch_end);
  asm volatile("movl %1, (%0)" : : "r"(memory_of(branch_end) - sizeof distance), "r"(distance) : "memory");
}

/// The range's parts, in their order.
struct CacheLayout {
  static constexpr uint64_t near_bank_bytes = 16U << 20;

  CacheLayout() = default;
  explicit CacheLayout(AddressRange place);

  [[nodiscard]] bool has_code_at(Address address) const {
    return value(address) >= value(near_routines) && value(address) < value(landing_tables);
  }
  [[nodiscard]] CodeIndex empty_index() const;
  /// Whether one more fragment is sure to fit, after `more_bytes` have been added to each part.
  [[nodiscard]] bool has_room(const Translator& translator, const CodeIndex& index, int64_t more_bytes = 0) const;

  CacheAddress index_heads{};
  CacheAddress near_routines{};
  CacheAddress hot_code{};
  CacheAddress cold_code{};
  CacheAddress landing_tables{};
  CacheAddress branch_samples{};
  CacheAddress index_pool{};
  CacheAddress near_slots{};
  CacheAddress near_counters{};
};

/// Replaces the memory at `old_place` by zeros at `place`, which is either the same or free.
void map_cache_memory(AddressRange place, AddressRange old_place);
/// Copies the near routines, and fills the landing tables with misses. Returns what translated code is to refer to.
Glue furnish_cache(const CacheLayout& layout);
/// Makes every indirect jump and call miss once more. Other threads may be using the tables.
void forget_guesses(const CacheLayout& layout);

}  // namespace whittle::engine
