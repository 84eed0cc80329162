#include "engine/runtime/cache/waiting_entries.h"

namespace whittle::engine {

void WaitingEntries::add(const PlacedPiece& piece, AddressRange mapping) {
  by_mapping_.insert_or_assign(mapping.begin, Waiting{piece, std::vector<bool>(mapping.size() / page_bytes)});
}

void WaitingEntries::publish_around(Address address, uint64_t distance, CodeIndex& index) {
  const auto after = by_mapping_.upper_bound(address);
  if (after == by_mapping_.begin()) return;
  const PlacedPiece& piece = std::prev(after)->second.piece;
  std::vector<bool>& is_published = std::prev(after)->second.is_published;
  const uint64_t offset = address - piece.program;
  const uint64_t end = std::min<uint64_t>(((offset + distance) / page_bytes) + 1, is_published.size());
  for (uint64_t page = (offset - std::min(offset, distance)) / page_bytes; page < end; ++page) {
    if (is_published[page]) continue;
    is_published[page] = true;
    piece.list<EntryPoint>(PieceHeader::block_entries).visit_from(page * page_bytes, [&](const EntryPoint& entry) {
      if (value(entry.address) / page_bytes == page) index.add(piece.placed(entry));
      return value(entry.address) / page_bytes <= page;
    });
  }
}

CacheAddress WaitingEntries::forget(Address mapping) {
  const auto node = by_mapping_.extract(mapping);
  return node ? node.mapped().piece.begin : CacheAddress::none;
}

}  // namespace whittle::engine
