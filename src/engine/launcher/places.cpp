#include "engine/launcher/places.h"

#include <algorithm>
#include <set>
#include <utility>

namespace whittle::launcher {

void Places::add_missing_sites(Profile& profile, std::span<const Index> final_objects) const {
  std::set<ObjectAddress> missing;
  for (const ObjectAddress& place : places_) {
    if (place.object == no_index) continue;
    const ObjectAddress final_place{final_objects[place.object], place.address};
    if (site_holding(profile, final_place) == no_index) missing.insert(final_place);
  }

  const std::vector<Site> counted = std::exchange(profile.sites, {});
  const CostTable costs = std::exchange(profile.site_costs, CostTable(profile.events.size()));
  auto next = missing.begin();
  const auto add_missing_before = [&](ObjectAddress end) {
    for (; next != missing.end() && *next < end; ++next) {
      profile.sites.push_back({.address = next->address, .object = next->object, .length = 1});
      profile.site_costs.add_row();
    }
  };
  std::vector<Index> renumbered;
  for (const Site& site : counted) {
    add_missing_before({site.object, site.address});
    std::ranges::copy(costs[renumbered.size()], profile.site_costs.add_row().begin());
    renumbered.push_back(static_cast<Index>(profile.sites.size()));
    profile.sites.push_back(site);
  }
  add_missing_before({.object = no_index});
  for (Branch& branch : profile.branches.value()) branch.site = renumbered[branch.site];
}

}  // namespace whittle::launcher
