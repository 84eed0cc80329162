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

template <typename Record>
std::optional<Record> PlacedPiece::last_up_to(PieceHeader::Section which, CacheAddress Record::* key,
                                              CacheAddress code) const {
  std::optional<Record> last;
  list<Record>(which).visit_from(value(in_piece(code)) + 1, [&](Record record) {
    record.*key = begin + value(record.*key);
    if (record.*key <= code) last = record;
    return record.*key <= code;
  });
  return last;
}

std::optional<Mark> PlacedPiece::mark_at(CacheAddress code) const {
  const std::optional<Mark> mark = last_up_to(PieceHeader::marks, &Mark::code, code);
  return mark && mark->covers(code) ? mark : std::nullopt;
}

UnforeseenEdge PlacedPiece::edge_ending_at(CacheAddress code) const {
  std::optional<UnforeseenEdge> edge = last_up_to(PieceHeader::unforeseen_edges, &UnforeseenEdge::branch_end, code);
  if (!edge || edge->branch_end != code) invariant_broken("stored code has an unknown exit");
  edge->target += static_cast<uint32_t>(program);
  return *edge;
}

}  // namespace whittle::engine
