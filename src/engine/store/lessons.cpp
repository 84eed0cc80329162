#include "engine/store/lessons.h"

#include <algorithm>

namespace whittle::engine {
namespace {

template <typename Element>
void append_list(std::string& bytes, const std::vector<Element>& list) {
  append_fixed(bytes, static_cast<uint32_t>(list.size()));
  bytes.append(reinterpret_cast<const char*>(list.data()), list.size() * sizeof(Element));
}

template <typename Element>
std::vector<Element> take_list(ByteReader& bytes) {
  const std::string_view content = bytes.take(bytes.fixed<uint32_t>() * sizeof(Element));
  std::vector<Element> list(content.size() / sizeof(Element));
  content.copy(reinterpret_cast<char*>(list.data()), content.size());
  return list;
}

/// Most of a list is usually in order already.
template <typename Element>
void sort_tail(std::vector<Element>& list) {
  const auto tail = std::ranges::is_sorted_until(list);
  if (!std::is_sorted(tail, list.end())) std::sort(tail, list.end());
  std::ranges::inplace_merge(list, tail);
}

}  // namespace

Lessons::Lessons(ByteReader bytes) : stretches_(take_list<Stretch>(bytes)), entrances_(take_list<Entrance>(bytes)) {}

void Lessons::add(const Lessons& other) {
  stretches_.insert(stretches_.end(), other.stretches_.begin(), other.stretches_.end());
  entrances_.insert(entrances_.end(), other.entrances_.begin(), other.entrances_.end());
}

void Lessons::settle() {
  sort_tail(stretches_);
  size_t kept = 0;
  for (const Stretch stretch : stretches_) {
    if (kept != 0 && stretch.begin <= stretches_[kept - 1].end) {
      stretches_[kept - 1].end = std::max(stretches_[kept - 1].end, stretch.end);
    } else {
      stretches_[kept++] = stretch;
    }
  }
  stretches_.resize(kept);
  sort_tail(entrances_);
  entrances_.erase(std::ranges::unique(entrances_).begin(), entrances_.end());
  settled_size_ = stretches_.size() + entrances_.size();
}

void Lessons::settle_if_bloated() {
  constexpr size_t slack = 1U << 16;
  if (stretches_.size() + entrances_.size() > (2 * settled_size_) + slack) settle();
}

bool Lessons::includes(const Lessons& other) const {
  const auto is_covered = [&](Stretch stretch) {
    const auto after = std::ranges::upper_bound(stretches_, stretch.begin, {}, &Stretch::begin);
    return after != stretches_.begin() && std::prev(after)->end >= stretch.end;
  };
  const auto is_known = [&](Entrance entrance) { return std::ranges::binary_search(entrances_, entrance); };
  return std::ranges::all_of(other.stretches_, is_covered) && std::ranges::all_of(other.entrances_, is_known);
}

std::string Lessons::bytes() const {
  std::string bytes;
  append_list(bytes, stretches_);
  append_list(bytes, entrances_);
  return bytes;
}

}  // namespace whittle::engine
