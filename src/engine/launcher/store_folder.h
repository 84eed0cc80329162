#pragma once

// The files in which shelves last from run to run. A shelf has up to two, named by its key: KEY.code has its piece, and
// KEY.seen its shortfall. Each starts with that key and a checksum of the rest, and is replaced in one step. So damage
// and concurrent runs cost only time, and no failure here is an error.

#include <optional>

#include "base/cache_folder.h"
#include "engine/launcher/shelves.h"

namespace whittle::launcher {

using ShelfKey = std::array<uint64_t, 2>;

class StoreFolder {
 public:
  /// Nothing where there is no whole piece of at most `most_bytes`.
  [[nodiscard]] std::optional<Piece> read_piece(ShelfKey key, const SharedArena& arena, uint64_t offset,
                                                uint64_t most_bytes) const;
  [[nodiscard]] Shortfall read_shortfall(ShelfKey key) const;

  void write(ShelfKey key, const Piece& piece, const SharedArena& arena);
  void write(ShelfKey key, const Shortfall& shortfall);
  void remove_shortfall(ShelfKey key) const;
  /// Comes after the writes.
  void keep_within_limits() const;

 private:
  [[nodiscard]] Path file(ShelfKey key, std::string_view kind) const;
  void write(ShelfKey key, std::string_view kind, uint64_t checksum, size_t bytes,
             const std::function<void(const TextSink&)>& produce);

  std::optional<Path> folder_ = private_cache_folder("code");
  size_t growth_ = 0;  ///< In the units of the tally.
};

}  // namespace whittle::launcher
