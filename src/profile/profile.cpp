#include "profile/profile.h"

#include <algorithm>

namespace whittle {

Costs Profile::totals() const {
  Costs sum(events.size());
  for (size_t site = 0; site < site_costs.size(); ++site) add_costs(sum, site_costs[site]);
  return sum;
}

std::optional<size_t> Profile::find_event(std::string_view name) const {
  const auto found = std::ranges::find(events, name);
  if (found == events.end()) return std::nullopt;
  return static_cast<size_t>(found - events.begin());
}

const Frame& Profile::outermost(Index frame) const {
  while (frames[frame].inlined_into != no_index) frame = frames[frame].inlined_into;
  return frames[frame];
}

}  // namespace whittle
