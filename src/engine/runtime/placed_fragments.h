#pragma once

// The way back from the code cache to the program. It only grows, so a signal handler may search it without a lock.

#include <span>

#include "engine/translate/translation.h"

namespace whittle::engine {

struct PlacedFragment {
  CacheAddress begin, end;
  uint32_t first_block, first_counter;
  bool stable;
  Address base, lowest, highest;
};

/// Needs the space lock.
void place_fragment(const PlacedFragment& fragment, std::span<const Mark> its_marks);

constexpr bool is_in_cache(Address address) { return address >= HOT_CODE && address < DIRECTORY_HEADS; }
const PlacedFragment* fragment_at(CacheAddress code);
const Mark* mark_at(CacheAddress code);

[[noreturn]] void refuse_for_cache_size();

}  // namespace whittle::engine
