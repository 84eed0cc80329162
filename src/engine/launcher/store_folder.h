#pragma once

// The files in which shelves last from run to run. A shelf has up to two, named by its key: KEY.code has its piece, and
// KEY.seen its shortfall. A KEY.note has the digest of a large file's code, under a key made from the file's status.
// Each starts with its key and a checksum of the rest, and is replaced in one step. So damage
// and concurrent runs cost only time, and no failure here is an error.

#include <optional>

#include "base/cache_folder.h"
#include "base/hasher.h"
#include "engine/launcher/shelves.h"

namespace whittle::launcher {

class StoreFolder {
 public:
  /// Nothing where there is no whole piece of at most `most_bytes`.
  [[nodiscard]] std::optional<Piece> read_piece(Digest key, const SharedArena& arena, uint64_t offset,
                                                uint64_t most_bytes) const;
  [[nodiscard]] Shortfall read_shortfall(Digest key) const;
  [[nodiscard]] std::optional<Digest> read_note(Digest key) const;

  void write(Digest key, const Piece& piece, const SharedArena& arena);
  void write(Digest key, const Shortfall& shortfall);
  void write_note(Digest key, Digest digest);
  void remove_shortfall(Digest key) const;
  /// Comes after the writes.
  void keep_within_limits() const;

 private:
  [[nodiscard]] Path file(Digest key, std::string_view kind) const;
  /// For a small file. Empty unless it is whole.
  [[nodiscard]] std::string read(Digest key, std::string_view kind) const;
  void write(Digest key, std::string_view kind, std::string_view content);
  void write(Digest key, std::string_view kind, uint64_t checksum, size_t bytes,
             const std::function<void(const TextSink&)>& produce);

  std::optional<Path> folder_ = private_cache_folder("code");
  size_t growth_ = 0;  ///< In the units of the tally.
};

}  // namespace whittle::launcher
