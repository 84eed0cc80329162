#include "engine/runtime/simulate/caches.h"

#include <utility>

#include "engine/runtime/system/kernel.h"

namespace whittle::engine {
namespace {

uint64_t set_count(raw::CacheGeometry geometry) { return geometry.size_bytes / geometry.line_bytes / geometry.ways; }

template <typename Element>
void zero(Element* elements, size_t count) {
  kernel(SYS_madvise, elements, count * sizeof(Element), MADV_DONTNEED);
}

}  // namespace

ListCache::ListCache(raw::CacheGeometry geometry)
    : line_shift_(std::countr_zero(geometry.line_bytes)),
      ways_(geometry.ways),
      set_mask_(set_count(geometry) - 1),
      lines_(reserve_array<uint64_t>(set_count(geometry) * ways_)) {}

void ListCache::clear() { zero(lines_, (set_mask_ + 1) * ways_); }

bool ListCache::line_misses(uint64_t line) {
  uint64_t* const set = lines_ + ((line & set_mask_) * ways_);
  uint64_t moving = line + 1;
  for (uint32_t way = 0; way < ways_; ++way) {
    std::swap(moving, set[way]);
    if (moving == line + 1) return false;
  }
  return true;
}

bool ListCache::misses(uint64_t address, unsigned size) {
  bool missed = false;
  for (uint64_t line = address >> line_shift_; line <= (address + size - 1) >> line_shift_; ++line)
    missed |= line_misses(line);
  return missed;
}

StampCache::StampCache(raw::CacheGeometry geometry)
    : line_shift_(std::countr_zero(geometry.line_bytes)),
      ways_(geometry.ways),
      set_mask_(set_count(geometry) - 1),
      table_(reserve_array<Line>(table_size)),
      sets_(reserve_array<Line>(set_count(geometry) * ways_)) {}

void StampCache::clear() {
  zero(table_, table_size);
  zero(sets_, (set_mask_ + 1) * ways_);
}

bool StampCache::line_misses(uint64_t number, uint64_t now) {
  Line& slot = table_[number % table_size];
  if (slot.number != number && slot.number != 0) {
    for (Line* way = set_of(slot.number);; ++way) {
      if (way->number != slot.number) continue;
      way->used = slot.used;
      break;
    }
  }
  if (std::exchange(slot, {number, now}).number == number) return false;

  Line* const set = set_of(number);
  Line* oldest = set;
  uint64_t oldest_use = UINT64_MAX;
  for (Line* way = set; way < set + ways_; ++way) {
    if (way->number == number) return false;
    const Line& current = table_[way->number % table_size];
    const uint64_t used = current.number == way->number && way->number != 0 ? current.used : way->used;
    oldest = used < oldest_use ? way : oldest;
    oldest_use = std::min(used, oldest_use);
  }
  if (Line& evicted = table_[oldest->number % table_size]; evicted.number == oldest->number) evicted = {};
  *oldest = {number, now};
  return true;
}

// Of two lines in one access the later is the more recent; they are in different sets unless there is only one.
bool StampCache::misses(uint64_t address, unsigned size, uint64_t now) {
  bool missed = false;
  for (uint64_t line = address >> line_shift_; line <= (address + size - 1) >> line_shift_; ++line)
    missed |= line_misses(line + 1, now++);
  return missed;
}

}  // namespace whittle::engine
