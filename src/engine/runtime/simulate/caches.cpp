#include "engine/runtime/simulate/caches.h"

#include <bit>

#include "engine/runtime/system/kernel.h"
#include "engine/runtime/system/refusal.h"

namespace whittle::engine {
namespace {

uint64_t line_count(raw::CacheGeometry geometry) { return geometry.size_bytes / geometry.line_bytes; }
uint64_t set_mask(raw::CacheGeometry geometry) { return (line_count(geometry) / geometry.ways) - 1; }
unsigned shift_of(raw::CacheGeometry geometry) { return std::countr_zero(geometry.line_bytes); }

void zero(uint64_t* words, size_t count) { kernel(SYS_madvise, words, count * sizeof *words, MADV_DONTNEED); }

}  // namespace

ListCache::ListCache(raw::CacheGeometry geometry)
    : line_shift_(shift_of(geometry)),
      ways_(geometry.ways),
      set_mask_(set_mask(geometry)),
      lines_(reserve_array<uint64_t>(line_count(geometry))) {}

void ListCache::clear() { zero(lines_, (set_mask_ + 1) * ways_); }

FirstLevel::FirstLevel(raw::CacheGeometry data, raw::CacheGeometry instructions)
    : caches_{{{shift_of(data), data.ways, set_mask(data), 0},
               {shift_of(instructions), instructions.ways, set_mask(instructions), line_count(data)}}},
      places_(line_count(data) + line_count(instructions)),
      hints_(reserve_array<Hint>(hint_count)),
      numbers_(reserve_array<uint64_t>(places_)),
      stamps_(reserve_array<uint64_t>(places_)) {
  if (places_ > 1U << place_bits)
    refuse("--I1 and --D1 have over two million lines between them; choose smaller caches");
  clear();
}

void FirstLevel::clear() {
  zero(hints_, hint_count);
  // An empty hint says line 0, which only an address just below zero has, and so only the first and last slots see.
  for (const size_t side : {2, 3})
    hints_[side * hints_per_side] = hints_[((side + 1) * hints_per_side) - 1] = Hint{7} << place_bits;
  zero(numbers_, places_);
  zero(stamps_, places_);
}

}  // namespace whittle::engine
