#include "engine/runtime/simulate/first_level.h"

#include "engine/runtime/system/kernel.h"
#include "engine/runtime/system/refusal.h"

namespace whittle::engine {

FirstLevel::Cache FirstLevel::make_cache(CellTable cells, uint32_t ways, ModelMemory& memory) {
  const size_t lines = size_t{cells.sets} * ways;
  return {cells, ways, static_cast<uint32_t>(std::countr_zero(cells.line_bytes)), memory.take<Cell*>(lines),
          memory.take<Cell>(lines)};
}

FirstLevel::FirstLevel(const protocol::Settings& settings, ModelMemory& memory)
    : data_(make_cache(CellTable::for_data(settings), settings.d1.ways, memory)),
      code_(make_cache(CellTable::for_code(settings), settings.i1.ways, memory)),
      tables_(new(memory.take<std::byte>(page_bytes + code_.cells.end()) + page_bytes)
                  Tables{.owner = this, .data_holders = data_.holders, .code_holders = code_.holders}) {
  constexpr size_t most_lines = 1U << 21;
  if ((size_t{data_.cells.sets} * data_.ways) + (size_t{code_.cells.sets} * code_.ways) > most_lines)
    refuse("--I1 and --D1 have over two million lines between them; choose smaller caches");
  clear();
}

void FirstLevel::clear() {
  for (const Cache* cache : {&data_, &code_}) {
    for (size_t way = 0; way < size_t{cache->cells.sets} * cache->ways; ++way) {
      if (cache->holders[way] != nullptr) *cache->holders[way] = empty;
      cache->holders[way] = &(cache->spares[way] = empty);
    }
    // Zeroed cells name the line at address 0, which only this one could be asked for.
    cell_of(*cache, 0) = empty;
  }
}

void FirstLevel::reserve_registers(Registers& registers) {
  std::copy_n(&registers[reserved::cell], tables_->homes.size(), tables_->homes.begin());
  Slot<SLOT_TABLES_HOME>::set(registers[reserved::tables]);
  Slot<SLOT_TABLES>::set(as_word(tables_));
  registers[reserved::tables] = as_word(tables_);
  registers[reserved::clock] = tables_->clock;
}

void FirstLevel::release_registers(Registers& registers) {
  tables_->clock = registers[reserved::clock];
  std::ranges::copy(tables_->homes, &registers[reserved::cell]);
  registers[reserved::tables] = Slot<SLOT_TABLES_HOME>::get();
}

}  // namespace whittle::engine
