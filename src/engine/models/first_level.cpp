#include "engine/models/first_level.h"

#include <new>

namespace whittle::models {

FirstLevel::Cache FirstLevel::make_cache(CellTable cells, uint32_t ways_per_set, ModelMemory& memory) {
  const size_t lines = size_t{cells.sets} * ways_per_set;
  const auto line_shift = static_cast<uint32_t>(std::countr_zero(cells.line_bytes));
  return {cells, ways_per_set, line_shift, memory.take<Cell*>(lines), memory.take<Cell>(lines)};
}

FirstLevel::FirstLevel(const protocol::Settings& settings, ModelMemory& memory)
    : data_(make_cache(CellTable::for_data(settings.d1), settings.d1.ways, memory)),
      code_(make_cache(CellTable::for_code(settings.i1, settings.d1), settings.i1.ways, memory)) {
  constexpr size_t stack_bytes = ModelMemory::page_bytes;
  constexpr size_t room_to_align = size_t{UINT16_MAX} + 1;
  std::byte* place = memory.take<std::byte>(stack_bytes + room_to_align + code_.cells.end()) + stack_bytes;
  place += static_cast<uint16_t>(CellTable::tables_address_bits - reinterpret_cast<uintptr_t>(place));
  tables_ = new (place) CacheTables{.owner = this, .data_ways = data_.ways, .code_ways = code_.ways};
  clear();
}

void FirstLevel::clear() {
  for (const Cache* cache : {&data_, &code_}) {
    for (size_t way = 0; way < size_t{cache->cells.sets} * cache->ways_per_set; ++way) {
      if (cache->ways[way] != nullptr) *cache->ways[way] = empty;
      cache->spares[way] = empty;
      cache->ways[way] = &cache->spares[way];
    }
    // A cell that was never used is all zeros, and so claims to hold the line at address 0. Only the cell in which that
    // line would be looked for needs correcting.
    cell_of(*cache, Address::null) = empty;
  }
}

}  // namespace whittle::models
