#pragma once

#include <absl/container/flat_hash_map.h>

#include <span>
#include <vector>

#include "report/html/page.h"

namespace whittle::html {

/// The stacks behind a flame graph, with several columns of cost: the events of one profile, or the sides of a diff.
class FlameTree {
 public:
  /// A compiler has millions of stacks, nearly all of them narrower than a pixel at any useful zoom.
  static constexpr size_t most_frames = 200'000;
  /// Without a limit on depth, one deep recursion would take all the room.
  static constexpr uint32_t deepest = 1000;

  explicit FlameTree(size_t columns) : self_(columns) {}

  /// Lays a profile's stacks over those that are there, with the costs of `events` in the columns from `first_column`.
  /// `function_of` gives the page's number for each of the profile's functions.
  void add(const Profile& profile, std::span<const Index> function_of, std::span<const size_t> events,
           size_t first_column = 0);

  /// For a diff, adds a third column: how far apart the two sides are in each frame, whatever the sign.
  void measure_change();

  /// Keeps the frames with the largest share of any column. Those that stay have their exact costs.
  Page::Part write(Page& page) const;

 private:
  struct StackFrame {
    Index parent;
    Index function;
    uint32_t depth;
  };

  Index child(Index parent, Index function);
  [[nodiscard]] std::vector<Index> heaviest_frames(const CostTable& inclusive, const Costs& totals) const;

  std::vector<StackFrame> frames_;
  CostTable self_;
  absl::flat_hash_map<std::pair<Index, Index>, Index> frame_of_;
  bool estimated_ = false;
};

}  // namespace whittle::html
