#include "profile/profile.h"

#include <algorithm>

#include "base/invariant.h"
#include "profile/row_sums.h"

namespace whittle {

Costs Profile::totals() const {
  Costs sum(events.size());
  add_rows(sum, site_costs, 0, site_costs.size());
  return sum;
}

std::optional<size_t> Profile::find_event(std::string_view name) const {
  const auto found = std::ranges::find(events, name);
  if (found == events.end()) return std::nullopt;
  return static_cast<size_t>(found - events.begin());
}

size_t Profile::column_of(Event event) const {
  const std::optional<size_t> column = find_event(event);
  if (!column) invariant_broken("a profile lacks an event that its engine always counts");
  return *column;
}

bool Profile::has_addresses() const {
  return std::ranges::any_of(sites, [](const Site& site) { return site.address != FileAddress::unknown; });
}

const Frame& Profile::outermost(Index frame) const {
  while (frames[frame].inlined_into != no_index) frame = frames[frame].inlined_into;
  return frames[frame];
}

std::span<const Alias> Profile::aliases_of(Index function) const {
  return std::ranges::equal_range(aliases, function, {}, &Alias::function);
}

void Profile::mark_unrepeatable(std::string_view reason) {
  if (repeatable != true) return;
  repeatable = false;
  warnings.push_back(std::string("not repeatable, because ").append(reason));
}

}  // namespace whittle
