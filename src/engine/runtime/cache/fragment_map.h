#pragma once

// The way back from the code cache to the program. Between clearings it only grows, so a signal's handler may search it
// without a lock.

#include <algorithm>
#include <span>

#include "engine/runtime/cache/placed_piece.h"
#include "engine/runtime/system/kernel.h"

namespace whittle::engine {

class FragmentMap {
 public:
  /// Fragments and pieces must come in the order of their places in the cache.
  /// It keeps a copy of the fragment's blocks.
  void add(PlacedFragment fragment, const Translation& translation);
  /// Takes over the piece's mapping.
  void add(const PlacedPiece& piece) {
    pieces_.append({&piece, 1});
    end_of_blocks_ = piece.first_block + piece.header->blocks;
  }

  /// Notes that the fragment or piece which has `code` has been dropped. Returns its size, or 0 if that was known.
  size_t mark_dead(CacheAddress code);
  void clear();

  [[nodiscard]] size_t size() const { return fragments_.all().size(); }
  /// Whether one more fragment is sure to fit.
  [[nodiscard]] bool has_room() const;
  [[nodiscard]] bool has_room_for_piece() const { return pieces_.room() > 0; }

  /// `code` must be in a fragment.
  [[nodiscard]] PlacedFragment fragment_at(CacheAddress code) const;
  /// Nothing inside code that the translator added.
  [[nodiscard]] std::optional<Mark> mark_at(CacheAddress code) const;
  [[nodiscard]] UnforeseenEdge unforeseen_edge(CacheAddress branch_end) const;

  [[nodiscard]] std::span<const PlacedFragment> own_fragments() const { return fragments_.all(); }
  /// One more than the highest number of a block that any of them has.
  [[nodiscard]] uint32_t end_of_blocks() const { return end_of_blocks_; }
  [[nodiscard]] std::span<const PlacedPiece> pieces() const { return pieces_.all(); }

 private:
  /// An array that one thread appends to while others read it.
  template <typename Element, size_t capacity>
  class Journal {
   public:
    void append(std::span<const Element> more) {
      const size_t size = size_.load(std::memory_order_relaxed);
      std::ranges::copy(more, elements_ + size);
      size_.store(size + more.size(), std::memory_order_release);
    }
    void clear() { size_ = 0; }
    [[nodiscard]] size_t room() const { return capacity - size_; }
    [[nodiscard]] std::span<Element> all() const { return {elements_, size_.load(std::memory_order_acquire)}; }

   private:
    Element* elements_ = reserve_array<Element>(capacity);
    std::atomic<size_t> size_ = 0;
  };

  [[nodiscard]] PlacedPiece* piece_at(CacheAddress code) const;
  [[nodiscard]] PlacedFragment& own_fragment_at(CacheAddress code) const;

  Journal<PlacedPiece, 1U << 12> pieces_;  ///< Each takes one of the kernel's mappings.
  Journal<PlacedFragment, 1U << 22> fragments_;
  Journal<Mark, 1U << 24> marks_;
  Journal<protocol::BlockRecord, 1U << 24> blocks_;  ///< There are fewer than marks.
  std::vector<UnforeseenEdge> unforeseen_edges_;     ///< These are read only under the space lock.
  uint32_t end_of_blocks_ = 0;
};

}  // namespace whittle::engine
