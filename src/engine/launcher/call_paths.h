#pragma once

#include "engine/launcher/site_counts.h"

namespace whittle::launcher {

/// The call trees of all threads and processes, merged by path. Functions and call sites are numbered by `Places`, and
/// costs are in the order of the table of events.
class CallPaths {
 public:
  explicit CallPaths(std::vector<Event> events)
      : events_(std::move(events)),
        costs_(events_.size()),
        other_costs_(events_.size()),
        inner_run_costs_(events_.size()) {}

  /// Returns the merged node.
  Index add(const CallNode& node, std::span<const int64_t> costs);
  void add(const OtherCalls& other, std::span<const int64_t> costs);
  void add_inner_runs(const OtherCalls& other, std::span<const int64_t> costs);

  /// Leaves out the paths in which nothing was counted. `sites` has the site of each place.
  /// `function_sites` are the same, or may name a function by a later instruction where its first was not counted.
  void move_to(Profile& profile, std::span<const Index> sites, std::span<const Index> function_sites);

 private:
  Index row_of(const OtherCalls& other);
  void add_in_columns(std::span<Count> sum, std::span<const int64_t> costs) const;
  [[nodiscard]] bool has_cost(size_t node) const;
  /// The nodes with a call or a cost, and their ancestors.
  [[nodiscard]] std::vector<bool> needed_nodes() const;
  /// `kept` has the final number of each node, or no_index.
  void move_other_calls_to(Profile& profile, std::span<const Index> sites, std::span<const Index> kept);

  std::vector<Event> events_;
  /// Two nodes that have different sites stay apart, since neither says how much of its cost is its own site's.
  absl::flat_hash_map<std::tuple<Index, Index, Index>, Index> children_;
  std::vector<CallNode> nodes_;
  CostTable costs_;
  absl::flat_hash_map<std::pair<Index, Index>, Index> other_rows_;
  std::vector<OtherCalls> others_;
  CostTable other_costs_;
  CostTable inner_run_costs_;
};

}  // namespace whittle::launcher
