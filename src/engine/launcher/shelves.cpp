#include "engine/launcher/shelves.h"

#include "engine/launcher/damage.h"

namespace whittle::launcher {

uint32_t Shelves::add_shelf(Shortfall so_far) {
  shortfalls_.push_back(std::move(so_far));
  return static_cast<uint32_t>(shortfalls_.size() - 1);
}

const Piece& Shelves::add_piece(Piece piece) {
  const uint32_t page = piece.extent().page;
  return pieces_.try_emplace(page, std::move(piece)).first->second;
}

const Piece& Shelves::piece_at(uint32_t page) const {
  const auto found = pieces_.find(page);
  require_intact(found != pieces_.end(), "the place of stored code");
  return found->second;
}

Shortfall& Shelves::shortfall(uint32_t shelf) {
  require_intact(shelf < shortfalls_.size(), "the number of a shelf");
  return shortfalls_[shelf];
}

void Shelves::charge(uint32_t shelf, uint64_t cost) {
  shortfall(shelf).cost += cost;
  charged_.insert(shelf);
}

void Shelves::note_arrival(const protocol::ArrivalRecord& arrival) {
  const auto way = static_cast<engine::Arrival>(arrival.arrival);
  require_intact(way <= engine::Arrival::by_jump && arrival.offset < protocol::WantedCode::most_bytes, "an arrival");
  engine::Lessons& lessons = shortfall(arrival.shelf).lessons;
  lessons.add(arrival.offset, way);
  lessons.settle_if_bloated();
}

void Shelves::note_execution(const LoggedFragment& fragment, std::span<const int64_t> passages) {
  if (fragment.record.shelf == protocol::no_number) return;
  engine::Lessons& lessons = shortfall(fragment.record.shelf).lessons;
  for (size_t position = 0; position < passages.size(); ++position) {
    const protocol::BlockRecord& block = fragment.blocks[position];
    const uint32_t begin = fragment.record.base_in_mapping + block.offset;
    if (passages[position] != 0) lessons.add({begin, begin + block.size});
  }
  lessons.settle_if_bloated();
}

}  // namespace whittle::launcher
