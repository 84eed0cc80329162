#include "engine/launcher/site_counts.h"

#include <algorithm>
#include <utility>

namespace whittle::launcher {
namespace {

constexpr size_t most_versions = 32;
/// An object is folded once its runs have `spare_bytes` more than would cover its granules `most_layers` times.
constexpr uint64_t spare_bytes = 256 << 10;
constexpr uint64_t most_layers = 4;
constexpr uint64_t granule_bytes = 256;

}  // namespace

void SiteCounts::add_to_index(ObjectRuns& object, uint32_t number) {
  CountedRun& run = runs_[number];
  run.same_start = std::exchange(object.latest_by_start.try_emplace(run.start.address, no_index).first->second, number);
  object.bytes += run.size;
  const uint64_t start = value(run.start.address);
  for (uint64_t granule = start / granule_bytes; granule <= (start + run.size - 1) / granule_bytes; ++granule) {
    object.granules.insert(granule);
  }
  if (object.bytes > spare_bytes + (most_layers * granule_bytes * object.granules.size())) object.is_folded = true;
}

void SiteCounts::index_waiting(ObjectRuns& object) {
  for (const uint32_t number : std::exchange(object.waiting, {})) {
    CountedRun& run = runs_[number];
    if (merge(object, run.start, code_of(run), run.passages)) {
      run.passages = {};
    } else {
      add_to_index(object, number);
    }
  }
}

void SiteCounts::add_to_shared_sites(ObjectAddress start, InstructionRun code, Passages passages) {
  while (!code.lengths.empty()) {
    const uint8_t length = code.lengths.front();
    const InstructionRun instruction = code.take_bytes(length);
    const auto [site, is_new] =
        shared_sites_.try_emplace({start.address, start.object, length, kind_of(instruction.bytes)});
    if (is_new) std::ranges::copy(instruction.bytes, site->second.bytes.begin());
    site->second.passages += {passages.times, code.lengths.empty() ? passages.falls : 0};
    start.address += length;
  }
}

bool SiteCounts::merge(ObjectRuns& object, ObjectAddress start, const InstructionRun& code, Passages passages) {
  if (object.latest_by_start.empty() && !object.is_folded) return false;
  const auto latest = object.latest_by_start.find(start.address);
  size_t versions = 0;
  for (uint32_t known = latest == object.latest_by_start.end() ? no_index : latest->second; known != no_index;
       ++versions) {
    CountedRun& run = runs_[known];
    if (std::ranges::equal(code.bytes, code_of(run).bytes)) {
      run.passages += passages;
      return true;
    }
    known = run.same_start;
  }
  if (versions < most_versions && !object.is_folded) return false;
  add_to_shared_sites(start, code, passages);
  return true;
}

void SiteCounts::add(ObjectAddress start, const InstructionRun& code, Passages passages) {
  if (passages.is_none() || code.lengths.empty()) return;
  ObjectRuns& object = objects_[start.object];
  const bool is_at_once = merging_ == Merging::at_once;
  if (std::exchange(object.batch, batch_) != batch_ || is_at_once) index_waiting(object);
  if (merge(object, start, code, passages)) return;
  const auto number = static_cast<uint32_t>(runs_.size());
  runs_.push_back({start, passages, static_cast<uint32_t>(pool_.size()), static_cast<uint16_t>(code.lengths.size()),
                   static_cast<uint16_t>(code.bytes.size()), no_index});
  pool_.insert(pool_.end(), code.lengths.begin(), code.lengths.end());
  pool_.insert(pool_.end(), code.bytes.begin(), code.bytes.end());
  if (is_at_once) {
    add_to_index(object, number);
  } else {
    object.waiting.push_back(number);
  }
}

void SiteCounts::add(ObjectAddress where, Event event, Count count) {
  if (count != 0) probes_[{where, event}] += count;
}

void SiteCounts::add_all(const SiteCounts& other) {
  start_batch();
  for (const auto& [number, theirs] : other.objects_) {
    ObjectRuns& object = objects_[number];
    index_waiting(object);
    object.is_folded |= theirs.is_folded;
  }
  for (const auto& [likeness, site] : other.shared_sites_) {
    shared_sites_.try_emplace(likeness, SharedSite{.bytes = site.bytes}).first->second.passages += site.passages;
  }
  for (const CountedRun& run : other.runs_) add(run.start, other.code_of(run), run.passages);
  for (const auto& [key, count] : other.probes_) probes_[key] += count;
}

void SiteCounts::for_each_run(absl::FunctionRef<void(ObjectAddress, InstructionRun, Passages)> visit) const {
  for (const CountedRun& run : runs_) {
    if (!run.passages.is_none()) visit(run.start, code_of(run), run.passages);
  }
  for (const auto& [likeness, site] : shared_sites_) {
    const auto& [address, object, length, kind] = likeness;
    visit({object, address}, {{&length, 1}, std::span(site.bytes).first(length)}, site.passages);
  }
}

void SiteCounts::for_each_probe(absl::FunctionRef<void(ObjectAddress, Event, Count)> visit) const {
  for (const auto& [key, count] : probes_) visit(key.first, key.second, count);
}

std::vector<bool> SiteCounts::objects_used(size_t objects) const {
  std::vector<bool> used(objects);
  for (const auto& [number, object] : objects_) used[number] = !object.waiting.empty() || object.bytes != 0;
  for (const auto& [likeness, site] : shared_sites_) used[std::get<1>(likeness)] = true;
  return used;
}

std::vector<Place> SiteCounts::ordered_runs(std::span<const Index> final_objects) const {
  std::vector<Place> places;
  places.reserve(runs_.size());
  for (uint32_t number = 0; number < runs_.size(); ++number) {
    const CountedRun& run = runs_[number];
    if (!run.passages.is_none()) places.push_back({value(run.start.address), final_objects[run.start.object], number});
  }
  sort_places(places);
  return places;
}

/// Whether indexing these runs of one object could make any of them share sites. For it to be folded, the bytes that
/// start in each granule, beyond `most_layers` of them, must add up to more than `spare_bytes`.
bool SiteCounts::is_crowded(std::span<const Place> ordered) const {
  constexpr uint64_t allowance = most_layers * granule_bytes;
  uint64_t excess = 0;
  for (size_t position = 0; position < ordered.size();) {
    const uint64_t granule = ordered[position].address / granule_bytes;
    uint64_t bytes = 0;
    for (; position < ordered.size() && ordered[position].address / granule_bytes == granule; ++position) {
      if (position >= most_versions && ordered[position].address == ordered[position - most_versions].address)
        return true;
      bytes += runs_[ordered[position].item].size;
    }
    excess += bytes - std::min(bytes, allowance);
  }
  return excess > spare_bytes;
}

/// Moves the runs of folded objects to shared sites, and returns the others in order. An object's last batch is merged
/// with itself only if it is crowded.
std::vector<Place> SiteCounts::unfolded_runs(std::span<const Index> final_objects) {
  std::vector<Place> ordered = ordered_runs(final_objects);
  bool has_merged = false;
  for (std::span<const Place> left = ordered; !left.empty();) {
    const auto end = std::ranges::upper_bound(left, left.front().object, {}, &Place::object);
    ObjectRuns& object = objects_[runs_[left.front().item].start.object];
    if (!object.waiting.empty() && is_crowded({left.begin(), end})) {
      index_waiting(object);
      has_merged = true;
    }
    left = {end, left.end()};
  }
  if (has_merged) ordered = ordered_runs(final_objects);
  if (std::ranges::none_of(objects_, [](const auto& entry) { return entry.second.is_folded; })) return ordered;

  const auto is_folded = [&](const Place& place) { return objects_[runs_[place.item].start.object].is_folded; };
  for (const Place& place : ordered) {
    const CountedRun& run = runs_[place.item];
    if (is_folded(place)) add_to_shared_sites(run.start, code_of(run), run.passages);
  }
  std::erase_if(ordered, is_folded);
  return ordered;
}

}  // namespace whittle::launcher
