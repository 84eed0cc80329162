#pragma once

#include <optional>

#include "engine/translate/packed_list.h"
#include "engine/translate/stored_code.h"

namespace whittle::engine {

struct PlacedFragment {
  CacheAddress begin;
  CacheAddress end;
  uint32_t first_block;
  uint32_t first_counter;
  bool stable;
  bool is_dead = false;
  Address function;  ///< Where it starts, if it tells the call tree or the heap of a call there; else null.
  Address base;
  Address lowest;  ///< These two and `end` are not known in stored code.
  Address highest;
  bool is_hot = false;
  /// For the second tier, which reads the counters of the cache's own fragments. There are none where it has no use for
  /// them.
  uint32_t counters = 0;
  std::span<const protocol::BlockRecord> blocks;
};

/// A piece whose code has been copied into the cache. The tables that lead back to the program are seldom needed, so
/// they stay in the arena, and each answer is moved to this place when it is given.
struct PlacedPiece {
  const PieceHeader* header;  ///< The start of a mapping of the piece.
  CacheAddress begin;
  uint32_t first_block;
  uint32_t first_counter;
  bool is_dead;
  Address program;
  protocol::PieceExtent extent;

  template <typename Element>
  [[nodiscard]] std::span<const Element> section(PieceHeader::Section which) const {
    return header->section<Element>(reinterpret_cast<uintptr_t>(header), which);
  }
  template <typename Record>
  [[nodiscard]] PackedList<Record> list(PieceHeader::Section which) const {
    return PackedList<Record>(section<uint8_t>(which));
  }
  [[nodiscard]] uint32_t size() const { return header->sizes[PieceHeader::hot_code]; }
  [[nodiscard]] EntryPoint placed(const EntryPoint& stored) const {
    return moved(stored, value(program), value(begin), first_block);
  }

  // `code` must be in the piece.
  [[nodiscard]] PlacedFragment fragment_at(CacheAddress code) const;
  [[nodiscard]] std::optional<Mark> mark_at(CacheAddress code) const;
  [[nodiscard]] UnforeseenEdge edge_ending_at(CacheAddress code) const;

 private:
  /// The last record of a list whose key is at most `code`, with that key moved to this place.
  template <typename Record>
  [[nodiscard]] std::optional<Record> last_up_to(PieceHeader::Section which, CacheAddress Record::* key,
                                                 CacheAddress code) const;
  [[nodiscard]] CacheAddress in_piece(CacheAddress code) const { return static_cast<CacheAddress>(code - begin); }
};

}  // namespace whittle::engine
