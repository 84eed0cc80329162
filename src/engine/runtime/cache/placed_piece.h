#pragma once

#include <optional>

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
};

/// The mark among `marks` that covers `code`.
inline std::optional<Mark> find_mark(std::span<const Mark> marks, CacheAddress code) {
  const auto after = std::ranges::upper_bound(marks, code, {}, &Mark::code);
  if (after == marks.begin() || !std::prev(after)->covers(code)) return std::nullopt;
  return *std::prev(after);
}

/// A piece whose code has been copied into the cache. The tables that lead back to the program are seldom needed, so
/// they stay in the arena, and each answer is moved to this place when it is given.
struct PlacedPiece {
  const PieceHeader* header;  ///< The start of a mapping of the piece.
  CacheAddress begin;
  uint32_t first_block;
  uint32_t first_counter;
  bool is_dead;
  Address program;

  template <typename Element>
  [[nodiscard]] std::span<const Element> section(PieceHeader::Section which) const {
    return header->section<Element>(reinterpret_cast<uintptr_t>(header), which);
  }
  [[nodiscard]] uint32_t size() const { return header->sizes[PieceHeader::hot_code]; }

  // `code` must be in the piece.
  [[nodiscard]] PlacedFragment fragment_at(CacheAddress code) const;
  [[nodiscard]] std::optional<Mark> mark_at(CacheAddress code) const;
  [[nodiscard]] UnforeseenEdge edge_ending_at(CacheAddress code) const;

 private:
  [[nodiscard]] CacheAddress in_piece(CacheAddress code) const { return static_cast<CacheAddress>(code - begin); }
};

}  // namespace whittle::engine
