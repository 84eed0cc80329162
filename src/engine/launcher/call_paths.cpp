#include "engine/launcher/call_paths.h"

#include <algorithm>
#include <numeric>

namespace whittle::launcher {

void CallPaths::add_in_columns(std::span<Count> sum, std::span<const int64_t> costs) const {
  for (size_t column = 0; column < events_.size(); ++column) sum[column] += costs[index(events_[column])];
}

Index CallPaths::add(const CallNode& node, std::span<const int64_t> costs) {
  const auto key_of = [](const CallNode& each) { return std::tuple(each.parent, each.function, each.call_site); };
  // One thread's paths are distinct already, and there may be millions. So they are indexed only when a second comes.
  if (node.parent == no_index && children_.empty()) {
    for (Index known = 0; known < nodes_.size(); ++known) children_.try_emplace(key_of(nodes_[known]), known);
  }
  const auto next = static_cast<Index>(nodes_.size());
  const Index merged = children_.empty() ? next : children_.try_emplace(key_of(node), next).first->second;
  if (merged == next) {
    nodes_.push_back(node);
    costs_.add_row();
  } else {
    nodes_[merged].calls += node.calls;
  }
  add_in_columns(costs_[merged], costs);
  return merged;
}

Index CallPaths::row_of(const OtherCalls& other) {
  const auto [row, is_new] = other_rows_.try_emplace({other.node, other.call_site}, others_.size());
  if (is_new) {
    others_.push_back({other.node, other.call_site});
    other_costs_.add_row();
    inner_run_costs_.add_row();
  }
  return row->second;
}

void CallPaths::add(const OtherCalls& other, std::span<const int64_t> costs) {
  const Index row = row_of(other);
  others_[row].calls += other.calls;
  add_in_columns(other_costs_[row], costs);
}

void CallPaths::add_inner_runs(const OtherCalls& other, std::span<const int64_t> costs) {
  const Index row = row_of(other);
  add_in_columns(inner_run_costs_[row], costs);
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

void CallPaths::move_other_calls_to(Profile& profile, std::span<const Index> sites, std::span<const Index> kept) {
  std::vector<Index> order(others_.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, {}, [&](Index row) { return others_[row].node; });
  for (const Index row : order) {
    const OtherCalls& other = others_[row];
    const bool is_empty = other.calls == 0 && std::ranges::all_of(other_costs_[row], std::logical_not());
    if (kept[other.node] == no_index || is_empty) continue;
    if (profile.other_calls.empty()) profile.other_call_costs = profile.inner_run_costs = CostTable(events_.size());
    profile.other_calls.push_back({kept[other.node], sites[other.call_site], other.calls});
    std::ranges::copy(other_costs_[row], profile.other_call_costs.add_row().begin());
    std::ranges::copy(inner_run_costs_[row], profile.inner_run_costs.add_row().begin());
  }
}

void CallPaths::move_to(Profile& profile, std::span<const Index> sites, std::span<const Index> function_sites) {
  if (nodes_.empty()) return;
  children_ = {};
  other_rows_ = {};
  const std::vector<bool> needed = needed_nodes();
  std::vector<Index> renumbered(nodes_.size(), no_index);
  std::vector<Index> own_numbers(nodes_.size(), no_index);
  Index kept = 0;
  for (size_t node = 0; node < nodes_.size(); ++node) {
    const CallNode old = nodes_[node];
    const Index parent = old.parent == no_index ? no_index : renumbered[old.parent];
    // Outside a region nothing has a site, so paths start where the counting does.
    if (!needed[node] || (sites[old.function] == no_index && !has_cost(node))) {
      renumbered[node] = parent;
      continue;
    }
    renumbered[node] = own_numbers[node] = kept;
    nodes_[kept] = {
        .parent = parent, .site = function_sites[old.function], .calls = old.calls, .call_site = sites[old.call_site]};
    if (kept != node) std::ranges::copy(costs_[node], costs_[kept].begin());
    ++kept;
  }
  move_other_calls_to(profile, sites, own_numbers);
  nodes_.resize(kept);
  costs_.truncate(kept);
  profile.call_nodes = std::move(nodes_);
  profile.call_node_costs = std::move(costs_);
}

}  // namespace whittle::launcher
