// Runs in the midst of translated code, where a signal steps through it. So it is all in one section, calls nothing,
// and is compiled to leave the vector registers alone.

#include "engine/runtime/glue.h"
#include "engine/runtime/simulate/first_level.h"
#include "engine/translate/trace_format.h"

namespace whittle::engine {

[[gnu::flatten, gnu::section("whittle_stepped")]] void whittle_access_first_level(Tables& tables, Address address,
                                                                                  uint32_t tag) {
  FirstLevel& caches = *tables.owner;
  const bool is_fetch = (tag & trace::fetch) != 0;
  if (is_fetch && caches.has_code(address)) {
    // The last level sees only the new line that an instruction runs on into, as it does where the translator knew.
    caches.code_misses(address, 1);
    address += trace::size_in(tag) - 1;
    tag &= ~trace::size_mask;
  }
  const unsigned size = trace::size_in(tag);
  if (!(is_fetch ? caches.code_misses(address, size) : caches.data_misses(address, size))) return;
  // One statement, so that no copy of the cursor is made before a full buffer has moved it.
  trace::Entry* entry = nullptr;
  asm volatile("movq %%gs:%c1, %0\n\tcmpb $0, %c2(%0)"
               : "=r"(entry)
               : "i"(SLOT_TRACE_CURSOR), "i"(trace::look_ahead_bytes)
               : "cc", "memory");
  *entry = {address, tag};
  Slot<SLOT_TRACE_CURSOR>::set(reinterpret_cast<uint64_t>(entry + 1));
}

}  // namespace whittle::engine
