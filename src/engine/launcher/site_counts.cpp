#include "engine/launcher/site_counts.h"

#include <algorithm>
#include <numeric>
#include <utility>

namespace whittle::launcher {
namespace {

Place place_of(const Site& site) { return {site.object, site.address}; }

bool is_system_call(const Site& site) { return site.length == 2 && site.bytes[0] == 0x0f && site.bytes[1] == 0x05; }

Index site_at_or_before(const Profile& profile, Place place) {
  const auto after = std::ranges::upper_bound(profile.sites, place, {}, place_of);
  return after == profile.sites.begin() || after[-1].object != place.object
             ? no_index
             : static_cast<Index>(after - profile.sites.begin() - 1);
}

}  // namespace

bool SiteCounts::matches(const Counted& counted, const Stretch& stretch, size_t size) const {
  return counted.size == size &&
         std::equal(stretch.bytes, stretch.bytes + size, &pool_[counted.pool_offset + counted.instructions]);
}

void SiteCounts::start_space() {
  for (; indexed_ < stretches_.size(); ++indexed_) {
    Counted& counted = stretches_[indexed_];
    counted.same_start = std::exchange(by_start_.try_emplace(counted.start, no_index).first->second, indexed_);
  }
}

void SiteCounts::add(const Stretch& stretch, Count times) {
  if (times == 0 || stretch.lengths.empty()) return;
  const size_t size = std::accumulate(stretch.lengths.begin(), stretch.lengths.end(), size_t{0});
  const auto newest = by_start_.find(stretch.start);
  constexpr int patience = 8;  // Generated code may have any number of versions.
  uint32_t known = newest == by_start_.end() ? no_index : newest->second;
  for (int tried = 0; known != no_index && tried < patience; known = stretches_[known].same_start, ++tried) {
    if (!matches(stretches_[known], stretch, size)) continue;
    stretches_[known].times += times;
    return;
  }
  stretches_.push_back({stretch.start, times, static_cast<uint32_t>(pool_.size()),
                        static_cast<uint16_t>(stretch.lengths.size()), static_cast<uint16_t>(size), no_index});
  pool_.insert(pool_.end(), stretch.lengths.begin(), stretch.lengths.end());
  pool_.insert(pool_.end(), stretch.bytes, stretch.bytes + size);
}

void SiteCounts::add(Place place, Event event, Count count) {
  if (count != 0) probes_[{place, event}] += count;
}

std::vector<bool> SiteCounts::objects_used(size_t objects) const {
  std::vector<bool> used(objects);
  for (const Counted& counted : stretches_) used[counted.start.object] = true;
  return used;
}

/// Stretches come in order of their starts, so one that overlaps others belongs among the last few sites.
void SiteCounts::expand(const Counted& counted, std::vector<Site>& sites, std::vector<Count>& counts) const {
  size_t at = sites.size();
  while (at > 0 && place_of(sites[at - 1]) >= counted.start) --at;
  Place place = counted.start;
  const uint8_t* bytes = &pool_[counted.pool_offset + counted.instructions];
  for (const uint8_t length : std::span(&pool_[counted.pool_offset], counted.instructions)) {
    Site site{.address = place.address, .object = place.object, .length = length};
    std::copy_n(bytes, length, site.bytes.begin());
    while (at < sites.size() && place_of(sites[at]) <= place && sites[at] != site) ++at;
    if (at == sites.size()) {
      sites.push_back(site);
      counts.push_back(0);
    } else if (sites[at] != site) {
      sites.insert(sites.begin() + static_cast<ptrdiff_t>(at), site);
      counts.insert(counts.begin() + static_cast<ptrdiff_t>(at), 0);
    }
    counts[at++] += counted.times;
    place.address += length;
    bytes += length;
  }
}

bool SiteCounts::write_to(Profile& profile, std::span<const Index> final_objects, std::span<const Event> events,
                          Index vdso) const {
  std::vector<Counted> ordered = stretches_;
  size_t instructions = 0;
  for (Counted& counted : ordered) {
    counted.start.object = final_objects[counted.start.object];
    instructions += counted.instructions;
  }
  std::ranges::sort(ordered, [](const Counted& left, const Counted& right) {
    return std::tie(left.start, left.pool_offset) < std::tie(right.start, right.pool_offset);
  });
  std::vector<Site>& sites = profile.sites;
  std::vector<Count> counts;
  sites.reserve(instructions);
  counts.reserve(instructions);
  for (const Counted& counted : ordered) expand(counted, sites, counts);

  const bool none_negative = std::ranges::all_of(counts, [](Count count) { return count >= 0; });
  size_t kept = 0;
  for (size_t index = 0; index < sites.size(); ++index) {
    if (counts[index] <= 0) continue;
    sites[kept] = sites[index];
    counts[kept++] = counts[index];
  }
  sites.resize(kept);
  profile.site_costs = CostTable(events.size(), kept);
  for (size_t index = 0; index < kept; ++index) {
    profile.site_costs[index][whittle::index("Ir"_event)] = counts[index];
    if (is_system_call(sites[index]) && sites[index].object != vdso)
      profile.site_costs[index][whittle::index("Sys"_event)] = counts[index];
  }
  // A `rep` instruction that died half way has iterations but never ran to its end; its neighbour takes them.
  for (const auto& [key, count] : probes_) {
    const Index site = site_at_or_before(profile, {final_objects[key.first.object], key.first.address});
    if (site == no_index || count < 0) continue;
    profile.site_costs[site][std::ranges::find(events, key.second) - events.begin()] += count;
  }
  return none_negative;
}

Index site_at(const Profile& profile, Place place) {
  const Index site = site_at_or_before(profile, place);
  return site != no_index && profile.sites[site].address == place.address ? site : no_index;
}

Index site_holding(const Profile& profile, Place place) {
  const Index site = site_at_or_before(profile, place);
  return site != no_index && place.address - profile.sites[site].address < profile.sites[site].length ? site : no_index;
}

}  // namespace whittle::launcher
