#include "engine/launcher/call_paths.h"

#include <algorithm>

namespace whittle::launcher {

uint32_t CallPaths::function_at(Place place) {
  const auto [function, is_new] = functions_.try_emplace(place, places_.size());
  if (is_new) places_.push_back(place);
  return function->second;
}

Index CallPaths::add(Index parent, uint32_t function, Count calls, const int64_t* costs) {
  // One thread's paths are distinct already, and there may be millions.
  if (parent == no_index && children_.empty()) {
    for (Index node = 0; node < nodes_.size(); ++node)
      children_.try_emplace({nodes_[node].parent, nodes_[node].site}, node);
  }
  const auto next = static_cast<Index>(nodes_.size());
  const Index node = children_.empty() ? next : children_.try_emplace({parent, function}, next).first->second;
  if (node == next) {
    nodes_.push_back({.parent = parent, .site = function});
    costs_.add_row();
  }
  nodes_[node].calls += calls;
  for (size_t event = 0; event < events_.size(); ++event) costs_[node][event] += costs[index(events_[event])];
  return node;
}

void CallPaths::move_to(Profile& profile, std::span<const Index> final_objects) {
  if (nodes_.empty()) return;
  children_ = {};
  std::vector<Index> sites;
  sites.reserve(places_.size());
  for (Place place : places_) {
    if (place.object != no_index) place.object = final_objects[place.object];
    sites.push_back(site_at(profile, place));
  }

  // Outside a region nothing has a site, so paths start where the counting does.
  std::vector<Index> renumbered(nodes_.size(), no_index);
  std::vector<bool> needed(nodes_.size());
  const auto has_cost = [&](size_t node) {
    return std::ranges::any_of(costs_[node], [](Count cost) { return cost != 0; });
  };
  for (size_t node = nodes_.size(); node-- > 0;) {
    needed[node] = needed[node] || nodes_[node].calls != 0 || has_cost(node);
    if (needed[node] && nodes_[node].parent != no_index) needed[nodes_[node].parent] = true;
  }
  size_t kept = 0;
  for (size_t node = 0; node < nodes_.size(); ++node) {
    const CallNode old = nodes_[node];
    const Index parent = old.parent == no_index ? no_index : renumbered[old.parent];
    if (!needed[node] || (sites[old.site] == no_index && !has_cost(node))) {
      renumbered[node] = parent;
      continue;
    }
    renumbered[node] = static_cast<Index>(kept);
    nodes_[kept] = {.parent = parent, .site = sites[old.site], .calls = old.calls};
    std::ranges::copy(costs_[node], costs_[kept++].begin());
  }
  nodes_.resize(kept);
  costs_.truncate(kept);
  profile.call_nodes = std::move(nodes_);
  profile.call_node_costs = std::move(costs_);
}

}  // namespace whittle::launcher
