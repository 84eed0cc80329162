#include "engine/launcher/piece.h"

#include "base/hasher.h"
#include "engine/launcher/damage.h"

namespace whittle::launcher {

Piece::Piece(const SharedArena& arena, uint64_t offset, uint64_t most_bytes,
             const std::function<void(const TextSink&)>& produce)
    : extent_{static_cast<uint32_t>(offset / protocol::PieceExtent::page_bytes)} {
  Hasher hasher;
  uint64_t position = 0;
  produce([&](std::string_view part) {
    if (position == 0) {
      header_ = ByteReader(part).fixed<Header>();
      require_intact(std::ranges::is_sorted(header_.starts) && bytes() <= most_bytes, "the header of stored code");
      extent_.bytes = header_.runtime_bytes();
      tail_ = std::make_unique_for_overwrite<char[]>(bytes() - tail_start());
    }
    require_intact(position + part.size() <= bytes(), "the length of stored code");
    hasher.add_bytes(part);
    take(arena, position, part);
    position += part.size();
  });
  require_intact(position != 0 && position == bytes(), "the length of stored code");
  checksum_ = hasher.digest()[0];
}

void Piece::take(const SharedArena& arena, uint64_t position, std::string_view bytes) {
  if (position < extent_.bytes && !bytes.empty()) {
    arena.write(extent_.offset() + position, std::as_bytes(std::span(bytes.substr(0, extent_.bytes - position))));
  }
  if (position + bytes.size() <= tail_start()) return;
  const uint64_t first = std::max<uint64_t>(position, tail_start());
  bytes.copy(tail_.get() + (first - tail_start()), bytes.size(), first - position);
}

void Piece::write_to(const SharedArena& arena, const TextSink& sink) const {
  std::array<char, 1U << 17> buffer;
  for (size_t position = 0; position < tail_start(); position += buffer.size()) {
    const std::span part = std::span(buffer).first(std::min(buffer.size(), tail_start() - position));
    arena.read(extent_.offset() + position, std::as_writable_bytes(part));
    sink({part.data(), part.size()});
  }
  sink({tail_.get(), bytes() - tail_start()});
}

// They take the place of the records that they are part of, so there is room.
void Piece::show_blocks(const SharedArena& arena) const {
  std::vector<protocol::BlockRecord> all;
  all.reserve(blocks());
  for (const engine::StoredFragment& fragment : fragments()) {
    const std::span own = record_of(fragment).blocks;
    all.insert(all.end(), own.begin(), own.end());
  }
  arena.write(extent_.offset() + extent_.bytes, std::as_bytes(std::span(all)));
}

LoggedFragment Piece::record_of(const engine::StoredFragment& fragment) const {
  const std::span records = section<char>(Header::records).subspan(fragment.record);
  return LoggedFragment(ByteReader({records.data(), records.size()}));
}

engine::Lessons Piece::lessons() const {
  const std::span bytes = section<char>(Header::lessons);
  return engine::Lessons(ByteReader({bytes.data(), bytes.size()}));
}

}  // namespace whittle::launcher
