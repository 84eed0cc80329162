#include "report/html/flame_tree.h"

#include <algorithm>
#include <cmath>

#include "formats/stack_tree.h"

namespace whittle::html {

void FlameTree::add(const Profile& profile, std::span<const Index> function_of, std::span<const size_t> events,
                    size_t first_column) {
  const auto add_nodes = [&](const auto& nodes, const CostTable& costs) {
    frame_of_.reserve(nodes.size());
    std::vector<Index> placed;
    placed.reserve(nodes.size());
    for (const auto& node : nodes) {
      const Index frame = child(node.parent == no_index ? no_index : placed[node.parent], function_of[node.function]);
      for (size_t column = 0; column < events.size(); ++column) {
        self_[frame][first_column + column] += costs[placed.size()][events[column]];
      }
      placed.push_back(frame);
    }
  };
  if (!profile.call_nodes.empty()) return add_nodes(profile.call_nodes, profile.call_node_costs);
  const StackTree estimate = stack_tree(profile, events.front());
  add_nodes(estimate.nodes, estimate.self);
  estimated_ = true;
}

Index FlameTree::child(Index parent, Index function) {
  const auto [entry, added] = frame_of_.try_emplace({parent, function}, frames_.size());
  if (added) {
    frames_.push_back({parent, function, parent == no_index ? 1 : frames_[parent].depth + 1});
    self_.add_row();
  }
  return entry->second;
}

void FlameTree::measure_change() {
  CostTable widened(3, frames_.size());
  for (size_t frame = 0; frame < frames_.size(); ++frame) {
    add_costs(widened[frame], self_[frame]);
    widened[frame][2] = std::abs(self_[frame][1] - self_[frame][0]);
  }
  self_ = std::move(widened);
}

std::vector<Index> FlameTree::heaviest_frames(const CostTable& inclusive, const Costs& totals) const {
  std::vector<Index> kept;
  for (Index frame = 0; frame < frames_.size(); ++frame) {
    if (frames_[frame].depth <= deepest) kept.push_back(frame);
  }
  if (kept.size() <= most_frames) return kept;

  // No frame outweighs its parent, and a parent comes first in a tie, so what is kept is a tree.
  std::vector<double> weight(frames_.size());
  for (size_t frame = frames_.size(); frame-- > 0;) {
    for (size_t column = 0; column < totals.size(); ++column) {
      if (totals[column] == 0) continue;
      const double share = static_cast<double>(inclusive[frame][column]) / static_cast<double>(totals[column]);
      weight[frame] = std::max(weight[frame], std::abs(share));
    }
    const Index parent = frames_[frame].parent;
    if (parent != no_index) weight[parent] = std::max(weight[parent], weight[frame]);
  }
  std::ranges::nth_element(kept, kept.begin() + most_frames, {},
                           [&](Index frame) { return std::pair(-weight[frame], frame); });
  kept.resize(most_frames);
  std::ranges::sort(kept);
  return kept;
}

Page::Part FlameTree::write(Page& page) const {
  CostTable inclusive = self_;
  Costs totals(self_.events());
  for (size_t frame = frames_.size(); frame-- > 0;) {
    const Index parent = frames_[frame].parent;
    add_costs(parent == no_index ? std::span(totals) : inclusive[parent], inclusive[frame]);
  }
  const std::vector<Index> kept = heaviest_frames(inclusive, totals);

  return page.add_object([&](JsonWriter& json) {
    write_column(json, "parent", kept, [&](Index frame) -> int64_t {
      const Index parent = frames_[frame].parent;
      return parent == no_index ? -1 : std::ranges::lower_bound(kept, parent) - kept.begin();
    });
    write_column(json, "function", kept, [&](Index frame) { return frames_[frame].function; });
    write_cost_columns(json, "self", totals.size(), kept, [&](Index frame) { return self_[frame]; });
    write_cost_columns(json, "inclusive", totals.size(), kept, [&](Index frame) { return inclusive[frame]; });
    write_counts(json.key("totals"), totals);
    json.field("estimated", estimated_);
    json.field("stacks", frames_.size());
  });
}

}  // namespace whittle::html
