#include "engine/launcher/call_paths.h"

#include <algorithm>

namespace whittle::launcher {

uint32_t CallPaths::function_at(ObjectAddress start) {
  const auto [function, is_new] = functions_.try_emplace(start, function_starts_.size());
  if (is_new) function_starts_.push_back(start);
  return function->second;
}

Index CallPaths::add(Index parent, uint32_t function, Count calls, std::span<const int64_t> costs) {
  // One thread's paths are distinct already, and there may be millions. So they are indexed only when a second comes.
  if (parent == no_index && children_.empty()) {
    for (Index node = 0; node < nodes_.size(); ++node) {
      children_.try_emplace({nodes_[node].parent, nodes_[node].function}, node);
    }
  }
  const auto next = static_cast<Index>(nodes_.size());
  const Index node = children_.empty() ? next : children_.try_emplace({parent, function}, next).first->second;
  if (node == next) {
    nodes_.push_back({.parent = parent, .function = function});
    costs_.add_row();
  }
  nodes_[node].calls += calls;
  for (size_t column = 0; column < events_.size(); ++column) costs_[node][column] += costs[index(events_[column])];
  return node;
}

bool CallPaths::has_cost(size_t node) const {
  return std::ranges::any_of(costs_[node], [](Count cost) { return cost != 0; });
}

std::vector<bool> CallPaths::needed_nodes() const {
  std::vector<bool> needed(nodes_.size());
  for (size_t node = nodes_.size(); node > 0;) {
    --node;
    needed[node] = needed[node] || nodes_[node].calls != 0 || has_cost(node);
    if (needed[node] && nodes_[node].parent != no_index) needed[nodes_[node].parent] = true;
  }
  return needed;
}

void CallPaths::move_to(Profile& profile, std::span<const Index> final_objects) {
  if (nodes_.empty()) return;
  children_ = {};
  std::vector<Index> sites;
  sites.reserve(function_starts_.size());
  for (ObjectAddress start : function_starts_) {
    if (start.object != no_index) start.object = final_objects[start.object];
    sites.push_back(site_at(profile, start));
  }

  const std::vector<bool> needed = needed_nodes();
  std::vector<Index> renumbered(nodes_.size(), no_index);
  Index kept = 0;
  for (size_t node = 0; node < nodes_.size(); ++node) {
    const CallNode old = nodes_[node];
    const Index parent = old.parent == no_index ? no_index : renumbered[old.parent];
    // Outside a region nothing has a site, so paths start where the counting does.
    if (!needed[node] || (sites[old.function] == no_index && !has_cost(node))) {
      renumbered[node] = parent;
      continue;
    }
    renumbered[node] = kept;
    nodes_[kept] = {.parent = parent, .site = sites[old.function], .calls = old.calls};
    if (kept != node) std::ranges::copy(costs_[node], costs_[kept].begin());
    ++kept;
  }
  nodes_.resize(kept);
  costs_.truncate(kept);
  profile.call_nodes = std::move(nodes_);
  profile.call_node_costs = std::move(costs_);
}

}  // namespace whittle::launcher
