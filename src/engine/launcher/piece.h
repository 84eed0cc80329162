#pragma once

#include <memory>

#include "base/files.h"
#include "engine/launcher/logged_fragment.h"
#include "engine/launcher/shared_arena.h"
#include "engine/store/lessons.h"
#include "engine/translate/stored_code.h"

namespace whittle::launcher {

/// One piece of stored code, as this run has it. What the runtimes need lies in the arena, and the rest is here, so
/// nothing that happens to the files of the store during a run can reach it.
class Piece {
 public:
  /// Puts a piece that `produce` gives, bit by bit, at `offset` of the arena. Throws MalformedBytes if it is longer
  /// than `most_bytes`, or not as long as its header says.
  Piece(const SharedArena& arena, uint64_t offset, uint64_t most_bytes,
        const std::function<void(const TextSink&)>& produce);

  /// Gives all its bytes again.
  void write_to(const SharedArena& arena, const TextSink& sink) const;

  /// Puts all its BlockRecords in the arena, for a runtime that wants to solve the piece's flow by itself.
  void show_blocks(const SharedArena& arena) const;

  [[nodiscard]] protocol::PieceExtent extent() const { return extent_; }
  [[nodiscard]] uint64_t checksum() const { return checksum_; }
  [[nodiscard]] uint32_t bytes() const { return header_.bytes(); }
  [[nodiscard]] uint32_t blocks() const { return header_.blocks; }
  [[nodiscard]] uint32_t instructions() const { return header_.instructions; }

  // These trust the bytes, so those from a file must have been held against their checksum.
  [[nodiscard]] std::span<const engine::StoredFragment> fragments() const {
    return section<engine::StoredFragment>(Header::fragments);
  }
  [[nodiscard]] std::span<const protocol::CounterMeaning> meanings() const {
    return section<protocol::CounterMeaning>(Header::meanings);
  }
  [[nodiscard]] LoggedFragment record_of(const engine::StoredFragment& fragment) const;
  [[nodiscard]] engine::Lessons lessons() const;

 private:
  using Header = engine::PieceHeader;

  void take(const SharedArena& arena, uint64_t position, std::string_view bytes);
  [[nodiscard]] uint32_t tail_start() const { return header_.starts[Header::fragments]; }
  template <typename Element>
  [[nodiscard]] std::span<const Element> section(Header::Section which) const {
    return header_.section<Element>(reinterpret_cast<uintptr_t>(tail_.get()) - tail_start(), which);
  }

  Header header_{};
  protocol::PieceExtent extent_;
  std::unique_ptr<char[]> tail_;  ///< The sections that the launcher needs.
  uint64_t checksum_ = 0;
};

}  // namespace whittle::launcher
