#include "engine/runtime/cache/fragment_map.h"

#include "engine/runtime/system/refusal.h"

namespace whittle::engine {

void refuse_for_cache_size() {
  refuse("the program ran or rewrote more code than the engine's cache of 368 MB holds; measure a shorter run");
}

void FragmentMap::add(const PlacedFragment& fragment, std::span<const Mark> marks) {
  marks_.append(marks);
  fragments_.append({&fragment, 1});
}

const PlacedFragment& FragmentMap::fragment_at(CacheAddress code) const {
  return *std::prev(std::ranges::upper_bound(fragments_.all(), code, {}, &PlacedFragment::begin));
}

const Mark* FragmentMap::mark_at(CacheAddress code) const {
  const std::span<const Mark> marks = marks_.all();
  const auto after = std::ranges::upper_bound(marks, code, {}, &Mark::code);
  if (after == marks.begin()) return nullptr;
  const Mark& mark = *std::prev(after);
  return mark.covers(code) ? &mark : nullptr;
}

}  // namespace whittle::engine
