#include "engine/runtime/memory/address_space.h"

#include <algorithm>

namespace whittle::engine {

// ---- Looking ----

Mapping* AddressSpace::find(Address address) {
  const auto after = mappings_.upper_bound(address);
  if (after == mappings_.begin()) return nullptr;
  Mapping& mapping = std::prev(after)->second;
  return address < mapping.end ? &mapping : nullptr;
}

bool AddressSpace::is_free(Address begin, Address end) const {
  if (end < begin || end > layout::user_end || layout::overlaps_runtime(begin, end)) return false;
  const auto after = mappings_.lower_bound(end);
  return after == mappings_.begin() || std::prev(after)->second.end <= begin;
}

std::vector<Mapping> AddressSpace::within(Address begin, Address end) const {
  std::vector<Mapping> parts;
  auto next = mappings_.upper_bound(begin);
  if (next != mappings_.begin()) --next;
  for (; next != mappings_.end() && next->first < end; ++next) {
    Mapping part = next->second;
    part.begin = std::max(part.begin, begin);
    part.end = std::min(part.end, end);
    if (part.begin < part.end) parts.push_back(std::move(part));
  }
  return parts;
}

std::optional<Address> AddressSpace::place_near(uint64_t size, uint64_t alignment) const {
  if (size >= value(layout::runtime_begin)) return std::nullopt;
  Address place = align_up(layout::near_begin, alignment);
  for (const auto& [begin, end] : taken_.ranges()) {
    if (begin >= place + size) break;
    place = std::max(place, align_up(end, alignment));
  }
  return place + size <= layout::runtime_begin ? std::optional(place) : std::nullopt;
}

std::optional<Address> AddressSpace::place_far(uint64_t size, uint64_t alignment) const {
  Address gap_end = layout::far_end;
  for (auto below = std::make_reverse_iterator(taken_.ranges().lower_bound(gap_end));; ++below) {
    if (value(gap_end) < size || gap_end - size < layout::runtime_end + alignment) return std::nullopt;
    const Address place = align_down(gap_end - size, alignment);
    if (below == taken_.ranges().rend() || below->second <= place) return place;
    gap_end = below->first;
  }
}

// ---- Changing ----

void AddressSpace::drop_code(Mapping& mapping) {
  if (mapping.translated) dropped_.push_back(mapping);
  mapping.translated = false;
}

/// Returns the first mapping at or after `address`.
AddressSpace::Mappings::iterator AddressSpace::split(Address address) {
  if (Mapping* lower = find(address); lower != nullptr && lower->begin != address) {
    // Translations of stable code are linked to each other throughout their mapping, so they can only go together.
    if (lower->is_stable()) drop_code(*lower);
    Mapping upper = *lower;
    upper.begin = address;
    lower->end = address;
    mappings_.emplace(address, std::move(upper));
  }
  return mappings_.lower_bound(address);
}

void AddressSpace::merge_around(Address begin, Address end) {
  auto lower = mappings_.lower_bound(begin);
  if (lower != mappings_.begin()) --lower;
  while (lower != mappings_.end() && lower->first < end) {
    const auto upper = std::next(lower);
    if (upper == mappings_.end()) return;
    Mapping& first = lower->second;
    const Mapping& second = upper->second;
    if (first.end == second.begin && first.protection == second.protection && first.image == nullptr &&
        second.image == nullptr) {
      first.end = second.end;
      first.translated |= second.translated;
      mappings_.erase(upper);
    } else {
      lower = upper;
    }
  }
}

void AddressSpace::add(Mapping mapping) {
  const Address begin = mapping.begin;
  const Address end = mapping.end;
  remove(begin, end);
  mapping.distrusted = distrusts_code_;
  mappings_.emplace(begin, std::move(mapping));
  taken_.add(begin, end);
  merge_around(begin, end);
}

void AddressSpace::remove(Address begin, Address end) {
  taken_.remove(begin, end);
  const auto last = split(end);
  for (auto next = split(begin); next != last; next = mappings_.erase(next)) drop_code(next->second);
}

void AddressSpace::protect(Address begin, Address end, int protection) {
  const auto last = split(end);
  for (auto next = split(begin); next != last; ++next) {
    Mapping& mapping = next->second;
    Mapping changed = mapping;
    changed.protection = protection;
    // Translations that compare their code stay right for as long as that code may run, and is still not stable.
    if (mapping.is_stable() || changed.is_stable() || !changed.is_executable()) drop_code(mapping);
    mapping.protection = protection;
  }
  merge_around(begin, end);
}

void AddressSpace::discard(Address begin, Address end) {
  for (const Mapping& part : within(begin, end)) {
    if (part.is_stable()) drop_code(*find(part.begin));
  }
}

void AddressSpace::distrust_code() {
  for (auto& [begin, mapping] : mappings_) {
    if (mapping.is_stable()) drop_code(mapping);
    mapping.distrusted = true;
  }
  distrusts_code_ = true;
}

void AddressSpace::drop_all_code() {
  for (auto& [begin, mapping] : mappings_) drop_code(mapping);
}

}  // namespace whittle::engine
