#include "engine/runtime/cache/placed_piece.h"

#include "base/invariant.h"

namespace whittle::engine {

PlacedFragment PlacedPiece::fragment_at(CacheAddress code) const {
  const std::span fragments = section<StoredFragment>(PieceHeader::fragments);
  const StoredFragment& stored =
      *std::prev(std::ranges::upper_bound(fragments, in_piece(code), {}, &StoredFragment::begin));
  return {.begin = begin + value(stored.begin),
          .first_block = first_block + stored.first_block,
          .first_counter = first_counter + stored.first_counter,
          .stable = true,
          .function = stored.function == StoredFragment::no_function ? Address::null : program + stored.function,
          .base = program + stored.base};
}

std::optional<Mark> PlacedPiece::mark_at(CacheAddress code) const {
  std::optional<Mark> mark = find_mark(section<Mark>(PieceHeader::marks), in_piece(code));
  if (mark) mark->code = begin + value(mark->code);
  return mark;
}

UnforeseenEdge PlacedPiece::edge_ending_at(CacheAddress code) const {
  const std::span edges = section<UnforeseenEdge>(PieceHeader::unforeseen_edges);
  const auto found = std::ranges::lower_bound(edges, in_piece(code), {}, &UnforeseenEdge::branch_end);
  if (found == edges.end() || found->branch_end != in_piece(code)) invariant_broken("stored code has an unknown exit");
  UnforeseenEdge edge = *found;
  edge.branch_end = code;
  edge.target += static_cast<uint32_t>(program);
  return edge;
}

}  // namespace whittle::engine
