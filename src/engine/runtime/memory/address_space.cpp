#include "engine/runtime/memory/address_space.h"

#include <sys/stat.h>

#include "engine/runtime/code_cache.h"
#include "engine/runtime/counting/arena.h"
#include "engine/runtime/system/kernel.h"
#include "engine/runtime/system/refusal.h"

namespace whittle::engine {
namespace {

/// Pages of a private mapping follow their file, and anyone may write to that without our knowledge.
void check_file(const Mapping& mapping) {
  if (!mapping.translated || !mapping.is_stable() || mapping.image->inode == 0) return;
  const Image& image = *mapping.image;
  struct stat now{};
  if (failed(kernel(SYS_stat, image.path.c_str(), &now)) || now.st_ino != image.inode) return;
  if (now.st_mtim.tv_sec != image.modified.tv_sec || now.st_mtim.tv_nsec != image.modified.tv_nsec)
    post_notice(arena::header().rewritten, image.path);
}

void forget(Mapping& mapping) {
  check_file(mapping);
  if (mapping.translated) forget_translations(mapping.begin, mapping.end);
  mapping.translated = false;
}

}  // namespace

bool Mapping::is_executable() const { return (protection & PROT_EXEC) != 0; }
bool Mapping::is_stable() const {
  return image != nullptr && (protection & PROT_WRITE) == 0 && !address_space.distrusts_code();
}

Mapping* AddressSpace::find(Address address) {
  auto after = mappings_.upper_bound(address);
  if (after == mappings_.begin()) return nullptr;
  Mapping& mapping = (--after)->second;
  return address < mapping.end ? &mapping : nullptr;
}

const Image* AddressSpace::image_at(Address address) {
  const Mapping* mapping = find(address);
  return mapping == nullptr ? nullptr : mapping->image;
}

bool AddressSpace::is_free(Address begin, Address end) const {
  if (end < begin || end > layout::user_end || (begin < RUNTIME_END && end > RUNTIME_BEGIN)) return false;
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
    if (part.begin < part.end) parts.push_back(part);
  }
  return parts;
}

Address AddressSpace::place_near(uint64_t size, uint64_t alignment) const {
  Address place = align_up(layout::near_begin, alignment);
  for (const auto& [begin, end] : taken_.ranges()) {
    if (begin >= place + size) break;
    place = std::max(place, align_up(end, alignment));
  }
  return size < RUNTIME_BEGIN && place + size <= RUNTIME_BEGIN ? place : 0;
}

Address AddressSpace::place_far(uint64_t size, uint64_t alignment) const {
  Address end = layout::far_end;
  for (auto below = std::make_reverse_iterator(taken_.ranges().lower_bound(end));; ++below) {
    if (end < size || end - size < RUNTIME_END + alignment) return 0;
    const Address place = align_down(end - size, alignment);
    if (below == taken_.ranges().rend() || below->second <= place) return place;
    end = below->first;
  }
}

/// Returns the first mapping at or after `address`.
AddressSpace::Mappings::iterator AddressSpace::split(Address address) {
  if (Mapping* lower = find(address); lower != nullptr && lower->begin != address) {
    // Stable translations are linked to each other throughout their mapping.
    if (lower->is_stable()) forget(*lower);
    Mapping upper = *lower;
    lower->end = upper.begin = address;
    mappings_.emplace(address, upper);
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

void AddressSpace::add(const Mapping& mapping) {
  remove(mapping.begin, mapping.end);
  mappings_.emplace(mapping.begin, mapping);
  taken_.add(mapping.begin, mapping.end);
  merge_around(mapping.begin, mapping.end);
}

void AddressSpace::remove(Address begin, Address end) {
  taken_.remove(begin, end);
  const auto last = split(end);
  for (auto next = split(begin); next != last; next = mappings_.erase(next)) forget(next->second);
}

void AddressSpace::protect(Address begin, Address end, int protection) {
  const auto last = split(end);
  for (auto next = split(begin); next != last; ++next) {
    Mapping& mapping = next->second;
    const bool was_stable = mapping.is_stable();
    mapping.protection = protection;
    if (was_stable || mapping.is_stable() || !mapping.is_executable()) forget(mapping);
  }
  merge_around(begin, end);
}

void AddressSpace::discard(Address begin, Address end) {
  for (const Mapping& part : within(begin, end)) {
    if (part.is_stable()) forget(*find(part.begin));
  }
}

void AddressSpace::forget_all_code() {
  for (auto& [begin, mapping] : mappings_) forget(mapping);
}

void AddressSpace::check_files() const {
  for (const auto& [begin, mapping] : mappings_) check_file(mapping);
}

void AddressSpace::distrust_code() {
  for (auto& [begin, mapping] : mappings_) {
    if (mapping.is_stable()) forget(mapping);
  }
  distrusts_code_ = true;
}

Image& add_image(const std::string& path, ObjectKind kind, Address bias) {
  static std::map<std::string, uint32_t> objects;
  static std::map<std::pair<uint32_t, Address>, Image> images;
  const auto [object, is_new] = objects.try_emplace(path, objects.size());
  if (is_new) arena::log(protocol::ObjectRecord{{}, kind}, arena::with_nul(path));
  Image& image = images[{object->second, bias}];
  image = {.object = object->second, .bias = bias, .path = path};
  return image;
}

}  // namespace whittle::engine
