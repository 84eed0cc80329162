#include "engine/runtime/cache/fragment_map.h"

#include <utility>

#include "engine/translate/translator.h"

namespace whittle::engine {

void FragmentMap::add(PlacedFragment fragment, const Translation& translation) {
  marks_.append(translation.marks);
  blocks_.append(fragment.blocks);
  fragment.blocks = blocks_.all().last(fragment.blocks.size());
  unforeseen_edges_.insert(unforeseen_edges_.end(), translation.unforeseen_edges.begin(),
                           translation.unforeseen_edges.end());
  end_of_blocks_ = static_cast<uint32_t>(fragment.first_block + translation.blocks.size());
  fragments_.append({&fragment, 1});
}

size_t FragmentMap::mark_dead(CacheAddress code) {
  if (PlacedPiece* piece = piece_at(code)) return std::exchange(piece->is_dead, true) ? 0 : piece->size();
  PlacedFragment& fragment = own_fragment_at(code);
  return std::exchange(fragment.is_dead, true) ? 0 : fragment.end - fragment.begin;
}

void FragmentMap::clear() {
  for (const PlacedPiece& piece : pieces_.all()) kernel(SYS_munmap, piece.header, piece.header->runtime_bytes());
  pieces_.clear();
  fragments_.clear();
  marks_.clear();
  blocks_.clear();
  end_of_blocks_ = 0;
  unforeseen_edges_.clear();
}

// A fragment has fewer marks than bytes.
bool FragmentMap::has_room() const { return fragments_.room() > 0 && marks_.room() > Translator::most_bytes_at_once; }

PlacedPiece* FragmentMap::piece_at(CacheAddress code) const {
  const std::span<PlacedPiece> pieces = pieces_.all();
  const auto after = std::ranges::upper_bound(pieces, code, {}, &PlacedPiece::begin);
  if (after == pieces.begin()) return nullptr;
  PlacedPiece& piece = *std::prev(after);
  return code - piece.begin < piece.size() ? &piece : nullptr;
}

PlacedFragment& FragmentMap::own_fragment_at(CacheAddress code) const {
  return *std::prev(std::ranges::upper_bound(fragments_.all(), code, {}, &PlacedFragment::begin));
}

PlacedFragment FragmentMap::fragment_at(CacheAddress code) const {
  const PlacedPiece* piece = piece_at(code);
  return piece != nullptr ? piece->fragment_at(code) : own_fragment_at(code);
}

std::optional<Mark> FragmentMap::mark_at(CacheAddress code) const {
  if (const PlacedPiece* piece = piece_at(code)) return piece->mark_at(code);
  const std::span<const Mark> marks = marks_.all();
  const auto after = std::ranges::upper_bound(marks, code, {}, &Mark::code);
  if (after == marks.begin() || !std::prev(after)->covers(code)) return std::nullopt;
  return *std::prev(after);
}

UnforeseenEdge FragmentMap::unforeseen_edge(CacheAddress branch_end) const {
  if (const PlacedPiece* piece = piece_at(branch_end + -1)) return piece->edge_ending_at(branch_end);
  return *std::ranges::lower_bound(unforeseen_edges_, branch_end, {}, &UnforeseenEdge::branch_end);
}

}  // namespace whittle::engine
