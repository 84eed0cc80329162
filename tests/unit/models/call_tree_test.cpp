#include <gtest/gtest.h>

#include <map>
#include <random>

#include "unit/models/heap_memory.h"

namespace whittle::models {
namespace {

using CallPath = std::vector<uint32_t>;
struct PathCost {
  int64_t calls = 0;
  int64_t cost = 0;
  bool operator==(const PathCost&) const = default;
};
using PathCosts = std::map<CallPath, PathCost>;

/// Fails where two nodes have one path.
PathCosts paths_in(const HeapNodes& nodes) {
  std::vector<CallPath> paths;
  PathCosts costs;
  for (uint32_t number = 0; number < nodes.count; ++number) {
    const protocol::CallNode& node = nodes.store[number];
    CallPath path = node.parent == protocol::no_number ? CallPath() : paths.at(node.parent);
    if (node.parent != protocol::no_number) path.push_back(node.function);
    paths.push_back(path);
    EXPECT_TRUE(costs.try_emplace(path, PathCost{node.calls, *nodes.store.costs(number)}).second);
  }
  return costs;
}

// The plain model is told which stack runs and how many frames end. The tree sees only stack pointers.
TEST(CallTree, FollowsCallsJumpsOutAndSwitchesOfStack) {
  constexpr uint64_t frame_bytes = 64;
  for (unsigned seed = 0; seed < 20; ++seed) {
    std::mt19937 random(seed);
    HeapNodes nodes;
    CallTree tree(nodes.store);
    std::array<CallPath, 3> stacks;
    size_t running = 0;
    PathCosts expected{{{}, {}}};
    const auto entry_at = [&](size_t depth) { return Address{((running + 1) << 30) - (depth * frame_bytes)}; };
    const auto call = [&] {
      CallPath& path = stacks[running];
      // Near the root there are more children than a node's list holds.
      path.push_back(random() % (path.size() < 2 ? 40 : 3));
      tree.enter(entry_at(path.size()), path.back(), false, true);
      ++expected[path].calls;
    };
    call();
    for (int step = 0; step < 3000; ++step) {
      CallPath& path = stacks[running];
      const unsigned choice = random() % 20;
      if (choice < 10 && path.size() < 100) {
        call();
      } else if (choice < 18 && path.size() > 1) {
        tree.leave(entry_at(path.size()));
        path.pop_back();
      } else if (choice == 18) {
        path.resize(1 + (random() % path.size()));
        tree.load_stack_pointer(entry_at(path.size()) - 16);
      } else {
        running = random() % stacks.size();
        tree.load_stack_pointer(entry_at(stacks[running].size()) - 16);
        if (stacks[running].empty()) call();
      }
      ++*tree.costs();
      ++expected[stacks[running]].cost;
    }
    EXPECT_TRUE(paths_in(nodes) == expected) << seed;
  }
}

TEST(CallTree, AStubStandsBesideItsTargetAndACycleOfTailCallsAddsNoDepth) {
  enum : uint8_t { main, stub, target, other };
  HeapNodes nodes;
  CallTree tree(nodes.store);
  tree.enter(Address{0x9000}, main, false, true);
  tree.enter(Address{0x8000}, stub, true, true);
  for (int round = 0; round < 3; ++round) {
    tree.enter(Address{0x8000}, target, false, true);
    tree.enter(Address{0x8000}, other, false, true);
  }
  const PathCosts expected = {
      {{}, {}}, {{main}, {1}}, {{main, stub}, {1}}, {{main, target}, {3}}, {{main, target, other}, {3}}};
  EXPECT_TRUE(paths_in(nodes) == expected);
}

TEST(CallTree, AForkedChildGoesOnInItsPathAndKeepsNoNumberOfItsParents) {
  HeapNodes parents;
  CallTree tree(parents.store);
  for (uint32_t function = 0; function < 30; ++function) {
    tree.enter(Address{0x9000}, function, false, true);
    tree.leave(Address{0x9000});
  }
  tree.enter(Address{0x9000}, 29, false, true);

  HeapNodes childs;
  tree.move_to(childs.store);
  ++*tree.costs();
  tree.leave(Address{0x9000});
  tree.enter(Address{0x9000}, 20, false, true);
  const PathCosts expected = {{{}, {}}, {{29}, {0, 1}}, {{20}, {1}}};
  EXPECT_TRUE(paths_in(childs) == expected);
}

}  // namespace
}  // namespace whittle::models
