#include "analysis/rollup/inclusive.h"

#include <absl/container/flat_hash_map.h>

#include "analysis/rollup/call_paths.h"
#include "analysis/rollup/rollup.h"

namespace whittle {
namespace {

/// For each node that leads back into its caller's function: the cost of those inner runs.
absl::flat_hash_map<Index, Costs> costs_back_in_caller(const Profile& profile, const CallOrigins& origins) {
  const std::vector<Index> merged = source_functions(profile);
  absl::flat_hash_map<Index, Costs> nested;
  struct Open {
    Index node;
    Index earlier_depth;
  };
  std::vector<Open> path;
  std::vector<Index> innermost_depth(profile.functions.size(), no_index);
  const auto depth_of = [&](Index node) -> Index& {
    return innermost_depth[merged[profile.call_nodes[node].function]];
  };
  walk_call_paths(
      profile,
      [&](Index node) {
        path.push_back({node, std::exchange(depth_of(node), path.size())});
        if (path.back().earlier_depth == no_index) return;
        const Index call = path[path.back().earlier_depth + 1].node;
        add_costs(nested.try_emplace(call, profile.events.size()).first->second, origins.inclusive(node));
      },
      [&](Index node) {
        depth_of(node) = path.back().earlier_depth;
        path.pop_back();
      });
  return nested;
}

/// The same for the nodes whose edge is open further out, which is all of their cost.
absl::flat_hash_map<Index, Costs> costs_of_repeated_edges(const Profile& profile, const CallOrigins& origins) {
  absl::flat_hash_map<Index, Costs> repeated;
  absl::flat_hash_map<std::pair<Index, Index>, uint32_t> depths;
  const auto depth_of = [&](Index node) -> uint32_t& {
    const CallNode& callee = profile.call_nodes[node];
    return depths[{callee.parent == no_index ? no_index : profile.call_nodes[callee.parent].function, callee.function}];
  };
  walk_call_paths(
      profile,
      [&](Index node) {
        const std::span<const Count> cost = origins.inclusive(node);
        if (depth_of(node)++ != 0) repeated.try_emplace(node, cost.begin(), cost.end());
      },
      [&](Index node) { --depth_of(node); });
  return repeated;
}

/// Follows the stack of source functions, inlined ones included, and charges each at its outermost place on it.
class FunctionWalk {
 public:
  FunctionWalk(const Profile& profile, std::span<const Index> merged)
      : profile_(profile),
        merged_(merged),
        origins_(profile),
        result_{CostTable(profile.events.size(), merged.size()), std::vector<bool>(merged.size())},
        states_(merged.size()),
        copies_in_(merged.size()) {}

  InclusiveByFunction run() && {
    add_up_copies();
    walk_call_paths(profile_, [this](Index node) { enter(node); }, [this](Index /*node*/) { leave(); });
    for (const std::vector<Copies>& all : copies_in_) {
      for (const Copies& copies : all) {
        if (!copies.ran_within_itself) add_costs(result_.costs[copies.function], copies.own_code);
      }
    }
    return std::move(result_);
  }

 private:
  /// Those of one function in one other function.
  struct Copies {
    Index function;
    Costs own_code;
    bool ran_within_itself = false;
  };
  struct State {
    uint32_t depth = 0;
    bool is_partly_open = false;  ///< Only some of a node's sites are in the function.
  };

  /// The functions that are inlined at a frame, each once, without the one that holds them.
  [[nodiscard]] std::vector<Index> inlined_at(Index frame) const {
    const Index holder = merged_[profile_.outermost(frame).function];
    std::vector<Index> functions;
    for (; frame != no_index; frame = profile_.frames[frame].inlined_into) {
      const Index function = merged_[profile_.frames[frame].function];
      if (function != holder && std::ranges::count(functions, function) == 0) functions.push_back(function);
    }
    return functions;
  }

  void add_up_copies() {
    const CostTable by_frame = costs_by_frame(profile_);
    absl::flat_hash_map<std::pair<Index, Index>, size_t> positions;
    for (Index frame = 0; frame < by_frame.size(); ++frame) {
      const Index holder = merged_[profile_.outermost(frame).function];
      for (const Index function : inlined_at(frame)) {
        const auto [position, is_new] = positions.try_emplace({holder, function}, copies_in_[holder].size());
        if (is_new) copies_in_[holder].push_back({function, Costs(profile_.events.size())});
        add_costs(copies_in_[holder][position->second].own_code, by_frame[frame]);
      }
    }
  }

  void enter(Index node) {
    const Index callee = merged_[profile_.call_nodes[node].function];
    const std::span<const CallOrigins::Origin> origins = origins_.of(node);
    running_.clear();
    for (const CallOrigins::Origin& origin : origins) {
      std::vector<Index> functions;
      if (origin.site != no_index) functions = inlined_at(profile_.sites[origin.site].frame);
      if (std::ranges::count(functions, callee) == 0) functions.push_back(callee);
      for (const Index function : functions) {
        running_.push_back(function);
        if (states_[function].depth == 0) add_costs(result_.costs[function], origin.cost);
      }
    }
    marks_.push_back(open_.size());
    std::ranges::sort(running_);
    for (auto first = running_.begin(); first != running_.end();) {
      const auto end = std::upper_bound(first, running_.end(), *first);
      State& state = states_[*first];
      if (state.depth != 0 && state.is_partly_open) result_.is_at_least[*first] = true;
      if (state.depth++ == 0) state.is_partly_open = end - first < std::ssize(origins);
      open_.push_back(*std::exchange(first, end));
    }
    for (Copies& copies : copies_in_[callee]) {
      if (states_[copies.function].depth == 0) continue;
      copies.ran_within_itself = true;
      result_.is_at_least[copies.function] = true;
    }
  }

  void leave() {
    for (; open_.size() > marks_.back(); open_.pop_back()) --states_[open_.back()].depth;
    marks_.pop_back();
  }

  const Profile& profile_;
  std::span<const Index> merged_;
  CallOrigins origins_;
  InclusiveByFunction result_;
  // By function.
  std::vector<State> states_;
  std::vector<std::vector<Copies>> copies_in_;

  std::vector<Index> running_;  ///< For the node that is being entered: a function once for each site that is in it.
  std::vector<Index> open_;
  std::vector<size_t> marks_;  ///< The size of `open_` before each node of the path.
};

}  // namespace

std::vector<SiteCalls> calls_by_site(const Profile& profile, Recursion recursion) {
  CallOrigins origins(profile);
  const auto left_out = recursion == Recursion::to_innermost_line ? costs_back_in_caller(profile, origins)
                                                                  : costs_of_repeated_edges(profile, origins);
  std::vector<SiteCalls> rows;
  absl::flat_hash_map<std::tuple<Index, Index, Index>, size_t> row_of;
  Costs cost;
  std::vector<Count> whole_costs;
  for (Index index = 0; index < profile.call_nodes.size(); ++index) {
    const CallNode& node = profile.call_nodes[index];
    if (node.parent == no_index) continue;
    cost.assign(origins.inclusive(index).begin(), origins.inclusive(index).end());
    const auto nested = left_out.find(index);
    if (nested != left_out.end()) std::ranges::transform(cost, nested->second, cost.begin(), std::minus());
    const Index caller = profile.call_nodes[node.parent].function;
    const bool is_nested = nested != left_out.end();
    whole_costs.clear();
    for (const CallOrigins::Origin& origin : origins.of(index)) whole_costs.push_back(origin.cost.front());
    auto whole_cost = whole_costs.begin();
    for (const CallOrigins::Origin& origin : origins.dividing(index, cost, is_nested)) {
      const bool is_recursive = origin.cost.front() != *whole_cost++;
      if (origin.calls == 0 && std::ranges::all_of(origin.cost, std::logical_not())) continue;
      const auto [entry, is_new] = row_of.try_emplace({caller, origin.site, node.function}, rows.size());
      if (is_new) rows.push_back({origin.site, caller, node.function, 0, Costs(cost.size())});
      SiteCalls& row = rows[entry->second];
      row.calls += origin.calls;
      row.is_recursive |= is_recursive;
      add_costs(row.cost, origin.cost);
    }
  }
  std::ranges::sort(rows, {}, [](const SiteCalls& row) { return std::tuple(row.caller, row.site, row.callee); });
  return rows;
}

Index frame_to_charge(const Profile& profile, std::span<const Index> merged_into, const SiteCalls& calls) {
  Index charged = profile.sites[calls.site].frame;
  for (Index index = charged; profile.frames[index].inlined_into != no_index;
       index = profile.frames[index].inlined_into) {
    const Frame& frame = profile.frames[index];
    if (merged_into[frame.function] == merged_into[calls.callee]) charged = frame.inlined_into;
  }
  return charged;
}

CostTable inclusive_by_frame(const Profile& profile) {
  CostTable own = costs_by_frame(profile);
  const std::vector<Index> merged = source_functions(profile);
  for (const SiteCalls& calls : calls_by_site(profile, Recursion::to_innermost_line)) {
    if (calls.site != no_index) add_costs(own[frame_to_charge(profile, merged, calls)], calls.cost);
  }
  CostTable inclusive(profile.events.size(), own.size());
  std::vector<std::pair<Index, uint32_t>> charged;
  for (Index frame = 0; frame < own.size(); ++frame) {
    charged.clear();
    for (Index outer = frame; outer != no_index; outer = profile.frames[outer].inlined_into) {
      // A line that is inlined into itself is charged once.
      const std::pair line(profile.frames[outer].file, profile.frames[outer].line);
      if (std::ranges::count(charged, line) != 0) continue;
      charged.push_back(line);
      add_costs(inclusive[outer], own[frame]);
    }
  }
  return inclusive;
}

InclusiveByFunction inclusive_by_function(const Profile& profile, std::span<const Index> merged_into) {
  return FunctionWalk(profile, merged_into).run();
}

}  // namespace whittle
