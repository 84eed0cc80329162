#pragma once

#include <string>
#include <vector>

#include "profile/profile.h"

namespace whittle {

/// The whole cost as a tree of stacks, for the formats that list one stack at a time.
struct StackTree {
  /// Those formats repeat every frame of every stack, so a recursion of depth N takes N squared bytes. Frames deeper
  /// than this are left out, except the innermost.
  static constexpr uint32_t deepest = 1000;

  struct Node {
    Index parent = no_index;  ///< Always an earlier node.
    Index function = no_index;
    uint32_t depth = 1;
  };

  std::vector<Node> nodes;
  CostTable self;  ///< The self cost of each node.
  std::vector<std::string> warnings;

  /// The functions on a node's stack, innermost first.
  [[nodiscard]] std::vector<Index> stack(Index node) const;
};

/// The recorded paths, where there are any. From a foreign call graph, which has only callers and callees, paths are
/// estimated by sharing each function out among its callers by `event`. With no graph, a stack is a symbol and what
/// was inlined into it. In each case every function keeps its exact self cost.
StackTree stack_tree(const Profile& profile, size_t event);

}  // namespace whittle
