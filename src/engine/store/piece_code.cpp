#include "engine/store/piece_code.h"

#include <algorithm>

#include "engine/models/trace.h"

namespace whittle::engine {

using x86::Field;

uint32_t PieceCode::add_place(uint32_t offset_in_mapping) {
  places_.push_back(offset_in_mapping);
  return static_cast<uint32_t>(places_.size() - 1);
}

Anchor PieceCode::anchor_of(CacheAddress address) const {
  const Glue& glue = placement_.glue;
  if (hot.has(address)) return Anchor::hot_code;
  if (cold.has(address)) return Anchor::cold_code;
  if (address == glue.vector_state_masks) return Anchor::vector_state_masks;
  if (value(address) - value(glue.landing_tables) < EntryPoint::landing_kinds * LANDING_TABLE_BYTES)
    return Anchor::landing_tables;
  const std::array routines = routines_of(glue);
  const auto* const routine = std::ranges::find(routines, address);
  if (routine == routines.end()) invariant_broken("stored code names an address that cannot be moved");
  return static_cast<Anchor>(static_cast<int>(Anchor::first_routine) + (routine - routines.begin()));
}

// It runs for every field of a piece.
[[gnu::always_inline]] inline uint32_t PieceCode::kind_of(const Stream& stream, x86::MovingField field) const {
  const uint32_t content = field_at(stream.at(field.start));
  switch (field.holds) {
    case Field::cache_address:
      return Relocation::kind_of(anchor_of(CacheAddress{content & ~UnforeseenEdge::exit_flag}), false);
    case Field::cache_distance:
      return Relocation::kind_of(anchor_of(field.start + sizeof content + static_cast<int32_t>(content)), true);
    case Field::program_address:
      return Relocation::kind_of(Anchor::program, false);
    case Field::negated_program_address:
      return Relocation::kind_of(Anchor::negated_program, false);
    case Field::program_distance:
      return Relocation::kind_of(Anchor::program, true);
    case Field::slot_distance:
      return Relocation::kind_of(Anchor::slots, true);
    case Field::counter_distance:
      return Relocation::kind_of(Anchor::near_counters, true);
    case Field::counter_offset:
      return Relocation::kind_of(Anchor::counter_offset, false);
    case Field::counter:
      return Relocation::kind_of(Anchor::counter, false);
    case Field::counter_in_tag:
      return Relocation::kind_of(Anchor::counter_in_tag, false);
    case Field::constant:
    case Field::place:
    case Field::place_in_tag:
      break;
  }
  invariant_broken("a field of stored code has no relocation");
}

void PieceCode::remove_addresses(Stream& stream) {
  const Shifts shifts = shifts_for(placement_, stream.start);
  const uint32_t within_stream = Relocation::kind_of(anchor_of(stream.start), true);
  stream.relocations.reserve(stream.fields.size());
  for (const x86::MovingField field : stream.fields) {
    uint8_t* const place = stream.at(field.start);
    const auto offset = static_cast<uint32_t>(field.start - stream.start);
    if (field.holds == Field::place || field.holds == Field::place_in_tag) {
      const uint32_t shift = field.holds == Field::place ? 0 : trace::counter_shift;
      const uint32_t number = field_at(place) >> shift;
      place_fields.push_back({shift, &stream == &cold, offset, places_[number]});
      add_to_field(place, -(number << shift));
    } else if (const uint32_t kind = kind_of(stream, field); kind != within_stream) {
      stream.relocations.push_back({kind, offset});
      add_to_field(place, -shifts[kind]);
    }
  }
}

void PieceCode::remove_addresses() {
  remove_addresses(hot);
  remove_addresses(cold);
}

}  // namespace whittle::engine
