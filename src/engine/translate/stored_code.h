#pragma once

// A *piece* is the stored translation of one file's code. The launcher makes it and keeps it between runs, and a
// runtime copies it into its cache in place of translating. docs/internals/store.md has the design.
//
// A piece holds no address. Its fields count from the start of the program's mapping, of its own code and so on, and
// its blocks and counters are numbered from 0. Whoever takes it adds where those things are in its own process.
//
// The layout needs no version, since only the build of whittle that made a piece can find it.

#include <array>
#include <cstring>
#include <span>

#include "engine/translate/translation.h"

namespace whittle::engine {

/// Where one process has all that translated code refers to.
struct Placement {
  Address program;  ///< The start of the mapping.
  CacheAddress hot_code;
  CacheAddress cold_code;
  uint32_t first_counter;
  Glue glue;
};

/// What a field counts from.
enum class Anchor : uint8_t {
  program,
  negated_program,
  hot_code,
  cold_code,
  slots,
  near_counters,
  counter_offset,
  counter,
  counter_in_tag,
  landing_tables,
  vector_state_masks,
  first_routine,  ///< The others follow, in the order of `routines_of`.
};

constexpr auto routines_of(const Glue& glue) {
  return std::array{glue.enter_runtime,     glue.code_changed,      glue.stack_switched,
                    glue.missed_landing[0], glue.missed_landing[1], glue.missed_landing[2],
                    glue.missed_data,       glue.missed_code,       glue.call_event};
}

/// One field that must be added to.
struct Relocation {
  /// No stream of a piece is longer.
  static constexpr uint32_t reach = 1U << 26;
  static constexpr size_t kinds = 64;

  static constexpr uint32_t kind_of(Anchor anchor, bool is_distance) {
    return (2 * static_cast<uint32_t>(anchor)) + (is_distance ? 1 : 0);
  }

  uint32_t kind : 6;
  uint32_t offset : 26;
};

/// For each kind of relocation, what to add in the stream that starts at `stream`.
using Shifts = std::array<uint32_t, Relocation::kinds>;
Shifts shifts_for(const Placement& placement, CacheAddress stream);

inline uint32_t field_at(const uint8_t* place) {
  uint32_t field = 0;
  std::memcpy(&field, place, sizeof field);
  return field;
}
inline void add_to_field(uint8_t* place, uint32_t amount) {
  const uint32_t sum = field_at(place) + amount;
  std::memcpy(place, &sum, sizeof sum);
}

inline void relocate(uint8_t* stream, std::span<const Relocation> relocations, const Shifts& shifts) {
  for (const Relocation each : relocations) add_to_field(stream + each.offset, shifts[each.kind]);
}

/// A field that is to have the number of a place, moved left by `shift` bits.
struct PlaceField {
  uint32_t shift : 5;
  uint32_t is_cold : 1;
  uint32_t offset : 26;
  uint32_t place;  ///< From the start of the mapping.
};

struct StoredFragment {
  static constexpr uint32_t no_function = UINT32_MAX;

  CacheAddress begin;
  uint32_t first_block;
  uint32_t first_counter;
  uint32_t base;
  uint32_t function;  ///< As in a PlacedFragment.
  uint32_t record;    ///< Where its FragmentRecord is, among the piece's.
};

/// Adds to the addresses of an entry point, and to the number of its block.
inline EntryPoint moved(EntryPoint entry, uint64_t program, int64_t code, uint32_t blocks) {
  entry.address += program;
  entry.code = entry.code + code;
  if (entry.is_block()) {
    entry.block += blocks;
  } else if (entry.call_code != CacheAddress::none) {
    entry.call_code = entry.call_code + code;
  }
  return entry;
}

struct PieceHeader {
  /// A runtime needs those up to `meanings`, and the launcher those from `fragments` on.
  enum Section : uint8_t {
    hot_code,
    cold_code,
    hot_relocations,
    cold_relocations,
    place_fields,
    landings,       ///< In order of address.
    block_entries,  ///< The other entry points. This and the next two are PackedLists.
    marks,
    unforeseen_edges,
    fragments,
    meanings,
    records,  ///< A FragmentRecord for each fragment, as in a log.
    lessons,  ///< What it was made from.
    section_count,
  };
  /// Both streams of code must be copied to a multiple of this.
  static constexpr uint32_t code_alignment = 64;

  /// Each starts at a multiple of 8, from the start of this header.
  std::array<uint32_t, section_count + 1> starts;
  std::array<uint32_t, section_count> sizes;
  uint32_t blocks;
  uint32_t instructions;
  /// The bounds of the addresses that the code names, from the start of the mapping. They must all be near.
  int32_t lowest_reference;
  int32_t highest_reference;
  uint32_t unused = 0;

  [[nodiscard]] uint32_t runtime_bytes() const { return starts[records]; }
  [[nodiscard]] uint32_t bytes() const { return starts[section_count]; }
  /// `piece` is where this header is, or would be if all before the section were there.
  template <typename Element>
  [[nodiscard]] std::span<const Element> section(uintptr_t piece, Section which) const {
    return {reinterpret_cast<const Element*>(piece + starts[which]), sizes[which] / sizeof(Element)};
  }
};
static_assert(sizeof(PieceHeader) % 8 == 0);

}  // namespace whittle::engine
