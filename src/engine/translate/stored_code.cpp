#include "engine/translate/stored_code.h"

#include "engine/models/trace.h"

namespace whittle::engine {

Shifts shifts_for(const Placement& placement, CacheAddress stream) {
  Shifts shifts{};
  const auto set = [&](Anchor anchor, uint64_t amount) {
    shifts[Relocation::kind_of(anchor, false)] = static_cast<uint32_t>(amount);
    shifts[Relocation::kind_of(anchor, true)] = static_cast<uint32_t>(amount - value(stream));
  };
  const Glue& glue = placement.glue;
  const uint64_t counter_offset = placement.first_counter * sizeof(int64_t);
  set(Anchor::program, value(placement.program));
  set(Anchor::negated_program, -value(placement.program));
  set(Anchor::hot_code, value(placement.hot_code));
  set(Anchor::cold_code, value(placement.cold_code));
  set(Anchor::slots, value(glue.near_counters));
  set(Anchor::near_counters, value(glue.near_counters) + counter_offset);
  set(Anchor::counter_offset, counter_offset);
  set(Anchor::counter, placement.first_counter);
  set(Anchor::counter_in_tag, uint64_t{placement.first_counter} << trace::counter_shift);
  set(Anchor::landing_tables, value(glue.landing_tables));
  set(Anchor::vector_state_masks, value(glue.vector_state_masks));
  auto anchor = static_cast<uint8_t>(Anchor::first_routine);
  for (const CacheAddress routine : routines_of(glue)) set(Anchor{anchor++}, value(routine));
  return shifts;
}

}  // namespace whittle::engine
