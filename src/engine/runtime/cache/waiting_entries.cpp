#include "engine/runtime/cache/waiting_entries.h"

#include "engine/translate/discovery.h"

namespace whittle::engine {
namespace {

/// `begin` and `end` are offsets in the mapping.
void publish(const PlacedPiece& piece, uint64_t begin, uint64_t end, CodeIndex& index) {
  piece.list<EntryPoint>(PieceHeader::block_entries).visit_from(begin, [&](const EntryPoint& entry) {
    if (value(entry.address) >= end) return false;
    if (value(entry.address) >= begin) index.add(piece.placed(entry));
    return true;
  });
}

}  // namespace

void WaitingEntries::add(const PlacedPiece& piece, AddressRange mapping) {
  by_mapping_.insert_or_assign(mapping.begin, Waiting{piece, std::vector<bool>(mapping.size() / page_bytes)});
}

WaitingEntries::Waiting* WaitingEntries::waiting_at(Address address) {
  const auto after = by_mapping_.upper_bound(address);
  if (after == by_mapping_.begin()) return nullptr;
  Waiting& waiting = std::prev(after)->second;
  return (address - waiting.piece.program) / page_bytes < waiting.is_published.size() ? &waiting : nullptr;
}

void WaitingEntries::publish_at(Address address, CodeIndex& index) {
  const Waiting* waiting = waiting_at(address);
  if (waiting == nullptr) return;
  const uint64_t offset = address - waiting->piece.program;
  const bool is_known = index.find(address, EntryPoint::Kind::block) != nullptr ||
                        index.find(address, EntryPoint::Kind::watched_block) != nullptr;
  if (!is_known && !waiting->is_published[offset / page_bytes]) publish(waiting->piece, offset, offset + 1, index);
}

void WaitingEntries::publish_around(Address address, CodeIndex& index) {
  publish_within(Discovery::reach, address, index);
}

void WaitingEntries::publish_within(uint64_t reach, Address address, CodeIndex& index) {
  Waiting* waiting = waiting_at(address);
  if (waiting == nullptr) return;
  const uint64_t offset = address - waiting->piece.program;
  const uint64_t end = std::min<uint64_t>(((offset + reach) / page_bytes) + 1, waiting->is_published.size());
  for (uint64_t page = (offset - std::min(offset, reach)) / page_bytes; page < end; ++page) {
    if (!waiting->is_published[page]) publish(waiting->piece, page * page_bytes, (page + 1) * page_bytes, index);
    waiting->is_published[page] = true;
  }
}

CacheAddress WaitingEntries::forget(Address mapping) {
  const auto node = by_mapping_.extract(mapping);
  return node ? node.mapped().piece.begin : CacheAddress::none;
}

}  // namespace whittle::engine
