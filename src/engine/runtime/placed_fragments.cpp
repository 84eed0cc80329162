#include "engine/runtime/placed_fragments.h"

#include <algorithm>

#include "engine/runtime/system/kernel.h"
#include "engine/runtime/system/refusal.h"

namespace whittle::engine {
namespace {

/// Appended to under the space lock, and read without it.
template <typename Element, size_t capacity>
class Journal {
 public:
  void append(std::span<const Element> more) {
    const size_t size = size_.load(std::memory_order_relaxed);
    if (size + more.size() > capacity) refuse_for_cache_size();
    std::ranges::copy(more, elements_ + size);
    size_.store(size + more.size(), std::memory_order_release);
  }
  [[nodiscard]] std::span<const Element> all() const { return {elements_, size_.load(std::memory_order_acquire)}; }

 private:
  Element* elements_ = reserve_array<Element>(capacity);
  std::atomic<size_t> size_ = 0;
};

Journal<PlacedFragment, 1U << 22> fragments;
Journal<Mark, 1U << 24> marks;

}  // namespace

void place_fragment(const PlacedFragment& fragment, std::span<const Mark> its_marks) {
  marks.append(its_marks);
  fragments.append({&fragment, 1});
}

const PlacedFragment* fragment_at(CacheAddress code) {
  const std::span<const PlacedFragment> all = fragments.all();
  const auto after = std::ranges::upper_bound(all, code, {}, &PlacedFragment::begin);
  return after == all.begin() ? nullptr : &after[-1];
}

const Mark* mark_at(CacheAddress code) {
  const std::span<const Mark> all = marks.all();
  const auto after = std::ranges::upper_bound(all, code, {}, &Mark::code);
  if (after == all.begin()) return nullptr;
  const Mark& mark = after[-1];
  return code - mark.code < mark.run + ((mark.flags & Mark::copied) != 0 ? 1 : 0) ? &mark : nullptr;
}

void refuse_for_cache_size() {
  refuse("the program ran or rewrote more code than the engine's cache of 368 MB holds; measure a shorter run");
}

}  // namespace whittle::engine
