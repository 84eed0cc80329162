#pragma once

// The way back from the code cache to the program. Between clearings it only grows, so a signal's handler may search it
// without a lock.

#include <algorithm>
#include <span>

#include "engine/runtime/system/kernel.h"
#include "engine/translate/translation.h"

namespace whittle::engine {

struct PlacedFragment {
  CacheAddress begin;
  CacheAddress end;
  uint32_t first_block;
  uint32_t first_counter;
  bool stable;
  bool is_dead = false;
  Address function;  ///< Where it starts, if it tells the call tree or the heap of a call there; else null.
  Address base;
  Address lowest;
  Address highest;
};

class FragmentMap {
 public:
  /// Fragments must come in the order of their places in the cache.
  void add(const PlacedFragment& fragment, std::span<const Mark> marks);

  /// Notes that the fragment which has `code` has been dropped. Returns its size, or 0 if that was known.
  size_t mark_dead(CacheAddress code);
  void clear();

  [[nodiscard]] size_t size() const { return fragments_.all().size(); }
  /// Whether one more fragment is sure to fit.
  [[nodiscard]] bool has_room() const;

  /// `code` must be in a fragment.
  [[nodiscard]] const PlacedFragment& fragment_at(CacheAddress code) const;
  /// Null inside code that the translator added.
  [[nodiscard]] const Mark* mark_at(CacheAddress code) const;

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

  Journal<PlacedFragment, 1U << 22> fragments_;
  Journal<Mark, 1U << 24> marks_;
};

}  // namespace whittle::engine
