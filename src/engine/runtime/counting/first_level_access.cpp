// first_level_miss.S calls this in the midst of translated code, where a signal steps through it. So it is all in one
// section, calls nothing, and is compiled to leave the vector registers alone.

#include "engine/models/first_level.h"
#include "engine/models/trace.h"
#include "engine/runtime/cache/glue.h"
#include "engine/runtime/system/thread_slots.h"

namespace whittle::engine {

using models::CacheTables;
using models::CellTable;

static_assert(offsetof(CacheTables, clock) == TABLES_CLOCK && offsetof(CacheTables, data_ways) == TABLES_DATA_WAYS &&
              offsetof(CacheTables, code_ways) == TABLES_CODE_WAYS && CacheTables::register_bias == TABLES_BIAS);
static_assert(CellTable::least_data_cells == TABLES_DATA_CELL_COUNT &&
              CellTable::least_code_cells == TABLES_CODE_CELL_COUNT &&
              CellTable::for_data(protocol::usual_first_level).offset == TABLES_DATA_CELLS &&
              CellTable::for_code(protocol::usual_first_level, protocol::usual_first_level).offset ==
                  TABLES_CODE_CELLS);
static_assert(protocol::usual_first_level == protocol::CacheGeometry{64 * 8 * 64, 8, 64});
static_assert(sizeof(trace::Entry) == TRACE_ENTRY_BYTES && trace::look_ahead_bytes == TRACE_LOOK_AHEAD);

extern "C" [[gnu::flatten, gnu::section("whittle_stepped")]] void whittle_access_first_level(CacheTables& tables,
                                                                                             Address address,
                                                                                             uint32_t tag) {
  models::FirstLevel& caches = *tables.owner;
  const bool is_fetch = (tag & trace::fetch) != 0;
  if (is_fetch && caches.has_code(address)) {
    // The instruction starts in a cached line and runs on into another. Where the translator knows that, it tests only
    // the last byte. The same is done here, so that the last level sees the same however code is cut into fragments.
    caches.code_misses(address, 1);
    address += trace::size_in(tag) - 1;
    tag &= ~trace::size_mask;
  }
  const unsigned size = trace::size_in(tag);
  const bool missed = is_fetch ? caches.code_misses(address, size) : caches.data_misses(address, size);
  if (!missed) return;

  // If the look ahead faults, the handler empties the buffer and changes the register that holds the cursor. Being one
  // statement, this gives the compiler no chance to make a copy of the cursor before that.
  trace::Entry* entry = nullptr;
  asm volatile("movq %%gs:%c1, %0\n\tcmpb $0, %c2(%0)"
               : "=r"(entry)
               : "i"(SLOT_TRACE_CURSOR), "i"(trace::look_ahead_bytes)
               : "cc", "memory");
  *entry = {value(address), tag};
  Slot<SLOT_TRACE_CURSOR>::set(reinterpret_cast<uint64_t>(entry + 1));
}

}  // namespace whittle::engine
