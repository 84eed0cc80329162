#pragma once

#include "engine/launcher/site_counts.h"

namespace whittle::launcher {

/// The call trees of all threads and processes, merged by path.
class CallPaths {
 public:
  explicit CallPaths(std::vector<Event> events) : events_(std::move(events)), costs_(events_.size()) {}

  /// The empty place stands for what a thread runs before its first function.
  uint32_t function_at(Place place);
  /// `costs` is by raw event. Returns the merged node.
  Index add(Index parent, uint32_t function, Count calls, const int64_t* costs);

  /// Leaves out the paths in which nothing was counted.
  void move_to(Profile& profile, std::span<const Index> final_objects);

 private:
  std::vector<Event> events_;
  std::vector<Place> places_;
  absl::flat_hash_map<Place, uint32_t> functions_;
  absl::flat_hash_map<std::pair<Index, uint32_t>, Index> children_;
  std::vector<CallNode> nodes_;  ///< Each `site` is a function's number until the end.
  CostTable costs_;
};

}  // namespace whittle::launcher
