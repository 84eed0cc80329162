#pragma once

#include "engine/launcher/site_counts.h"

namespace whittle::launcher {

/// The call trees of all threads and processes, merged by path.
class CallPaths {
 public:
  explicit CallPaths(std::vector<Event> events) : events_(std::move(events)), costs_(events_.size()) {}

  /// The number of the function that starts there. No address stands for what a thread runs before its first function.
  uint32_t function_at(ObjectAddress start);
  /// `costs` is in the order of the table of events. Returns the merged node.
  Index add(Index parent, uint32_t function, Count calls, std::span<const int64_t> costs);

  /// Leaves out the paths in which nothing was counted. The profile must have its sites.
  void move_to(Profile& profile, std::span<const Index> final_objects);

 private:
  [[nodiscard]] bool has_cost(size_t node) const;
  /// The nodes with a call or a cost, and their ancestors.
  [[nodiscard]] std::vector<bool> needed_nodes() const;

  std::vector<Event> events_;
  std::vector<ObjectAddress> function_starts_;
  absl::flat_hash_map<ObjectAddress, uint32_t> functions_;
  absl::flat_hash_map<std::pair<Index, uint32_t>, Index> children_;
  std::vector<CallNode> nodes_;  ///< Until the end, they have no sites, and their functions are numbered as here.
  CostTable costs_;
};

}  // namespace whittle::launcher
