#include "engine/runtime/memory/address_space.h"

#include <algorithm>

namespace whittle::engine {
namespace {

Mapping* mapping_holding(std::map<Address, Mapping>& mappings, Address address) {
  const auto after = mappings.upper_bound(address);
  if (after == mappings.begin()) return nullptr;
  Mapping& mapping = std::prev(after)->second;
  return address < mapping.end ? &mapping : nullptr;
}

/// Ends the mapping at `address`, and returns the rest.
Mapping cut_off(Mapping& mapping, Address address) {
  Mapping rest = mapping;
  rest.begin = address;
  mapping.end = address;
  return rest;
}

}  // namespace

// ---- Looking ----

Mapping* AddressSpace::find(Address address) { return mapping_holding(mappings_, address); }

bool AddressSpace::is_free(Address begin, Address end) const {
  if (end < begin || end > layout::user_end || cache_place_.overlaps({begin, end})) return false;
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

void AddressSpace::shift_places(uint64_t near, uint64_t far) {
  near_begin_ = layout::near_begin + near;
  far_end_ = layout::far_end - far;
}

std::optional<Address> AddressSpace::place_near(uint64_t size, uint64_t alignment) const {
  return gaps_.lowest_place({size, alignment, near_begin_, layout::near_end});
}

std::optional<Address> AddressSpace::place_low(uint64_t size, uint64_t alignment) const {
  const std::optional<Address> near = place_near(size, alignment);
  return near ? near : gaps_.highest_place({size, alignment, layout::near_begin, layout::low_end});
}

std::optional<Address> AddressSpace::place_low_without_cache(uint64_t size, uint64_t alignment) {
  gaps_.release(cache_place_.begin, cache_place_.end);
  const std::optional<Address> place = place_low(size, alignment);
  gaps_.take(cache_place_.begin, cache_place_.end);
  return place;
}

std::optional<Address> AddressSpace::place_far(uint64_t size, uint64_t alignment) const {
  return gaps_.highest_place({size, alignment, layout::low_end, far_end_});
}

// ---- The code cache's place ----

std::optional<AddressRange> AddressSpace::choose_cache_place(AddressRange wanted) const {
  std::vector<AddressRange> taken = {wanted, {layout::low_end, layout::user_end}};
  for (const Mapping& part : within(Address::null, layout::low_end)) taken.push_back({part.begin, part.end});
  if (std::ranges::none_of(taken, [](AddressRange each) { return each.overlaps(layout::usual_cache); })) {
    return layout::usual_cache;
  }

  std::ranges::sort(taken, {}, &AddressRange::begin);
  AddressRange largest;
  Address free_from = layout::lowest_hint;
  for (const AddressRange each : taken) {
    const AddressRange gap{align_up(free_from, huge_page_bytes), align_down(each.begin, huge_page_bytes)};
    if (gap.begin < gap.end && gap.size() > largest.size()) largest = gap;
    free_from = std::max(free_from, each.end);
    if (free_from >= layout::low_end) break;
  }
  const uint64_t size = std::max(align_down(largest.size() / 2, huge_page_bytes), layout::least_cache_bytes);
  if (size > largest.size()) return std::nullopt;
  return AddressRange{largest.end - size, largest.end};
}

void AddressSpace::set_cache_place(AddressRange place) {
  if (cache_place_.size() != 0) gaps_.release(cache_place_.begin, cache_place_.end);
  gaps_.take(place.begin, place.end);
  cache_place_ = place;
}

// ---- Changing ----

void AddressSpace::drop_code(Mapping& mapping) {
  if (mapping.translated) dropped_.push_back(mapping);
  mapping.is_storable &= !std::exchange(mapping.translated, false);
  mapping.shelf.reset();
}

/// Returns the first mapping at or after `address`.
AddressSpace::Mappings::iterator AddressSpace::split(Address address) {
  if (Mapping* lower = find(address); lower != nullptr && lower->begin != address) {
    // Translations of stable code are linked to each other throughout their mapping, so they can only go together.
    if (lower->is_stable()) drop_code(*lower);
    mappings_.emplace(address, cut_off(*lower, address));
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
    if (first.end == second.begin && first.protection == second.protection && first.backing == second.backing &&
        first.image == nullptr && second.image == nullptr && first.shared_memory == second.shared_memory &&
        first.shared_origin == second.shared_origin) {
      first.end = second.end;
      first.translated |= second.translated;
      mappings_.erase(upper);
    } else {
      lower = upper;
    }
  }
}

void AddressSpace::replace_use(MemoryUse before, MemoryUse after) {
  use_.mapped += after.mapped - before.mapped;
  use_.data += after.data - before.data;
}

void AddressSpace::add(Mapping mapping) {
  const Address begin = mapping.begin;
  const Address end = mapping.end;
  remove(begin, end);
  mapping.distrusted |= distrusts_code_;
  replace_use({}, mapping.use());
  mappings_.emplace(begin, std::move(mapping));
  gaps_.take(begin, end);
  merge_around(begin, end);
}

void AddressSpace::remove(Address begin, Address end) {
  const auto last = split(end);
  for (auto next = split(begin); next != last; next = mappings_.erase(next)) {
    Mapping& mapping = next->second;
    drop_code(mapping);
    gaps_.release(mapping.begin, mapping.end);
    replace_use(mapping.use(), {});
    if (mapping.image == nullptr) continue;
    forget_former_code(mapping.begin, mapping.end);
    former_code_.emplace(mapping.begin, mapping);
  }
}

void AddressSpace::protect(Address begin, Address end, int protection) {
  const auto last = split(end);
  for (auto next = split(begin); next != last; ++next) {
    Mapping& mapping = next->second;
    Mapping changed = mapping;
    changed.protection = protection;
    // Translations that compare their code stay right for as long as that code may run, and is still not stable.
    if (mapping.is_stable() || changed.is_stable() || !changed.is_executable()) drop_code(mapping);
    replace_use(mapping.use(), changed.use());
    mapping.protection = protection;
    mapping.is_storable &= (protection & PROT_WRITE) == 0;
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
  for (auto& [begin, mapping] : mappings_) {
    const bool is_storable = mapping.is_storable;
    drop_code(mapping);
    mapping.is_storable = is_storable;
  }
}

// ---- Code that was there before ----

void AddressSpace::forget_former_code(Address begin, Address end) {
  for (const Address cut : {begin, end}) {
    Mapping* lower = mapping_holding(former_code_, cut);
    if (lower != nullptr && lower->begin != cut) former_code_.emplace(cut, cut_off(*lower, cut));
  }
  former_code_.erase(former_code_.lower_bound(begin), former_code_.lower_bound(end));
}

std::optional<Mapping> AddressSpace::take_former_code(Address address) {
  const Mapping* former = mapping_holding(former_code_, address);
  const Mapping* present = former == nullptr ? nullptr : find(address);
  if (present == nullptr) return std::nullopt;
  Mapping overlap = *former;
  overlap.begin = std::max(former->begin, present->begin);
  overlap.end = std::min(former->end, present->end);
  forget_former_code(overlap.begin, overlap.end);
  return overlap;
}

}  // namespace whittle::engine
