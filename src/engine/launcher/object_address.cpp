#include "engine/launcher/object_address.h"

#include <algorithm>

namespace whittle::launcher {
namespace {

Index site_at_or_before(const Profile& profile, ObjectAddress where) {
  const auto after = std::ranges::upper_bound(profile.sites, where, {}, address_of);
  if (after == profile.sites.begin() || std::prev(after)->object != where.object) return no_index;
  return static_cast<Index>(std::prev(after) - profile.sites.begin());
}

}  // namespace

Index site_holding(const Profile& profile, ObjectAddress where) {
  const Index site = site_at_or_before(profile, where);
  return site != no_index && where.address - profile.sites[site].address < profile.sites[site].length ? site : no_index;
}

Index site_from(const Profile& profile, ObjectAddress where) {
  const auto next = std::ranges::lower_bound(profile.sites, where, {}, address_of);
  return next != profile.sites.end() && next->object == where.object ? static_cast<Index>(next - profile.sites.begin())
                                                                     : no_index;
}

Index site_near(const Profile& profile, ObjectAddress where) {
  if (const Index before = site_at_or_before(profile, where); before != no_index) return before;
  const size_t after = std::ranges::upper_bound(profile.sites, where, {}, address_of) - profile.sites.begin();
  return static_cast<Index>(std::min(after, profile.sites.size() - 1));
}

}  // namespace whittle::launcher
