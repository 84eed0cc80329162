#include "engine/runtime/cache/fragment_map.h"

#include <utility>

#include "engine/translate/translator.h"

namespace whittle::engine {

void FragmentMap::add(const PlacedFragment& fragment, std::span<const Mark> marks) {
  marks_.append(marks);
  fragments_.append({&fragment, 1});
}

size_t FragmentMap::mark_dead(CacheAddress code) {
  PlacedFragment& fragment = fragments_.all()[&fragment_at(code) - fragments_.all().data()];
  return std::exchange(fragment.is_dead, true) ? 0 : fragment.end - fragment.begin;
}

void FragmentMap::clear() {
  fragments_.clear();
  marks_.clear();
}

// A fragment has fewer marks than bytes.
bool FragmentMap::has_room() const { return fragments_.room() > 0 && marks_.room() > Translator::most_bytes_at_once; }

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
