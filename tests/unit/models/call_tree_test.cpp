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

/// With one tree, it fails where two nodes have one path.
PathCosts paths_in(const HeapNodes& nodes, size_t trees = 1) {
  std::vector<CallPath> paths;
  PathCosts costs;
  for (uint32_t number = 0; number < nodes.count; ++number) {
    const protocol::CallNode& node = nodes.store[number];
    if (node.function >= protocol::CallNode::other_calls && node.parent != protocol::no_number) {
      paths.emplace_back();
      continue;
    }
    CallPath path = node.parent == protocol::no_number ? CallPath() : paths.at(node.parent);
    if (node.parent != protocol::no_number) path.push_back(node.function);
    paths.push_back(path);
    EXPECT_TRUE(trees > 1 || !costs.contains(path));
    costs[path].calls += node.calls;
    costs[path].cost += *nodes.store.costs(number);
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
      tree.enter({entry_at(path.size()), path.back()}, true);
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
      tree.charge("Ir"_event, 1);
      ++expected[stacks[running]].cost;
    }
    EXPECT_TRUE(paths_in(nodes) == expected) << seed;
  }
}

/// By site: the calls, and what ran while each was open. A call within another from the same site counts again.
std::map<uint32_t, PathCost> sites_in(const HeapNodes& nodes) {
  std::map<uint32_t, PathCost> sites;
  std::vector<PathCost> own(nodes.count);
  std::vector<int64_t> below(nodes.count);
  for (uint32_t number = nodes.count; number-- > 1;) {
    const protocol::CallNode& node = nodes.store[number];
    if (node.function == protocol::CallNode::inner_runs) continue;
    const int64_t cost = *nodes.store.costs(number) + below[number];
    sites[node.call_site].calls += node.calls + own[number].calls;
    sites[node.call_site].cost += cost + own[number].cost;
    if (node.function == protocol::CallNode::other_calls) {
      own[node.parent].calls -= node.calls;
      own[node.parent].cost -= cost;
    } else {
      below[node.parent] += cost;
    }
  }
  return sites;
}

TEST(CallTree, GivesEachSiteWhatRanWhileItsCallsWereOpen) {
  for (unsigned seed = 0; seed < 20; ++seed) {
    std::mt19937 random(seed);
    HeapNodes nodes;
    nodes.objects[2] = 1;
    CallTree tree(nodes.store);
    std::array<std::vector<uint32_t>, 3> stacks;
    size_t running = 0;
    std::map<uint32_t, PathCost> expected;
    const auto entry_at = [&](size_t depth) { return Address{((running + 1) << 30) - (depth * 64)}; };
    for (int step = 0; step < 3000; ++step) {
      const unsigned choice = random() % 20;
      if (choice == 0) {
        running = random() % stacks.size();
        tree.load_stack_pointer(entry_at(stacks[running].size()) - 16);
      }
      std::vector<uint32_t>& sites = stacks[running];
      if (sites.empty() || (choice > 10 && sites.size() < 12)) {
        sites.push_back(10 + (random() % 4));
        tree.enter({entry_at(sites.size()), static_cast<uint32_t>(1 + (random() % 2)), sites.back()}, true);
        ++expected[sites.back()].calls;
      } else if (choice > 0 && sites.size() > 1) {
        tree.leave(entry_at(sites.size()));
        sites.pop_back();
      }
      tree.charge("Ir"_event, 1);
      for (const uint32_t site : sites) ++expected[site].cost;
    }
    tree.settle();
    EXPECT_TRUE(sites_in(nodes) == expected) << seed;
  }
}

TEST(CallTree, AStubStandsBesideItsTargetAndACycleOfTailCallsAddsNoDepth) {
  enum : uint8_t { main, stub, target, other };
  HeapNodes nodes;
  CallTree tree(nodes.store);
  tree.enter({Address{0x9000}, main}, true);
  tree.enter({Address{0x8000}, stub, 0, true}, true);
  for (int round = 0; round < 3; ++round) {
    tree.enter({Address{0x8000}, target}, true);
    tree.enter({Address{0x8000}, other}, true);
  }
  const PathCosts expected = {
      {{}, {}}, {{main}, {1}}, {{main, stub}, {1}}, {{main, target}, {3}}, {{main, target, other}, {3}}};
  EXPECT_TRUE(paths_in(nodes) == expected);
}

TEST(CallTree, AForkedChildGoesOnInItsPathAndKeepsNoNumberOfItsParents) {
  HeapNodes parents;
  CallTree tree(parents.store);
  for (uint32_t function = 0; function < 30; ++function) {
    tree.enter({Address{0x9000}, function}, true);
    tree.leave(Address{0x9000});
  }
  tree.enter({Address{0x9000}, 29}, true);

  HeapNodes childs;
  tree.move_to(childs.store);
  tree.charge("Ir"_event, 1);
  tree.leave(Address{0x9000});
  tree.enter({Address{0x9000}, 20}, true);
  const PathCosts expected = {{{}, {}}, {{29}, {0, 1}}, {{20}, {1}}};
  EXPECT_TRUE(paths_in(childs) == expected);
}

// Goroutines run on either of two threads, and their stacks move while they are stopped or on the system stack. That
// lies among theirs.
TEST(CallTree, FollowsGoroutines) {
  constexpr uint64_t frame_bytes = 64;
  constexpr uint64_t stack_bytes = 1U << 16;
  constexpr uint32_t changer = 7;
  struct Goroutine {
    CallPath functions;
    Address top{};
    CallTree::Path path;

    [[nodiscard]] Address entry() const { return top - (functions.size() * frame_bytes); }
  };
  for (unsigned seed = 0; seed < 20; ++seed) {
    std::mt19937 random(seed);
    HeapNodes nodes;
    std::array trees = {CallTree(nodes.store), CallTree(nodes.store)};
    PathCosts expected{{{}, {}}};
    std::array<Goroutine, 3> goroutines;
    const auto some_stack = [&] { return Address{(1 + (random() % 1000)) * stack_bytes}; };
    for (Goroutine& each : goroutines) each.top = some_stack();

    for (int turn = 0; turn < 200; ++turn) {
      Goroutine& running = goroutines[random() % goroutines.size()];
      CallPath& functions = running.functions;
      CallTree& tree = trees[random() % trees.size()];
      const auto work = [&](int64_t calls) {
        tree.charge("Ir"_event, 1);
        ++expected[functions].cost;
        expected[functions].calls += calls;
      };
      const Address before = std::exchange(running.top, some_stack());
      running.path.move_stack(before - stack_bytes, before, running.top);
      tree.take_path_up(std::move(running.path));
      if (random() % 10 == 0) functions.resize(functions.size() / 2);
      tree.unwind_goroutine(running.top - stack_bytes, running.entry() - 16);
      work(0);

      for (int step = 0; step < 8; ++step) {
        const unsigned choice = random() % 10;
        if (choice < 5) {
          functions.push_back(random() % 3);
          tree.enter({running.entry(), functions.back()}, true);
          work(1);
        } else if (choice < 9 && !functions.empty()) {
          tree.leave(running.entry());
          functions.pop_back();
          work(0);
        } else {
          functions.push_back(changer);
          tree.enter_stack_changer({running.entry(), changer}, true);
          work(1);
          const Address system_stack = some_stack();
          functions.push_back(0);
          tree.enter({system_stack, 0}, true);
          work(1);
          tree.leave(system_stack);
          functions.pop_back();
          running.top = some_stack();
          tree.leave_stack_changer(running.entry());
          tree.leave(running.entry());
          functions.pop_back();
        }
      }
      running.path = tree.set_path_aside();
    }
    EXPECT_TRUE(paths_in(nodes, trees.size()) == expected) << seed;
  }
}

}  // namespace
}  // namespace whittle::models
