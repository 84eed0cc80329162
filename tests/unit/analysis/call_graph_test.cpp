#include "analysis/rollup/call_graph.h"

#include <gmock/gmock.h>

#include <map>
#include <random>
#include <set>

#include "analysis/rollup/callers.h"

namespace whittle {
namespace {

using testing::ElementsAre;
using testing::FieldsAre;

/// Each function has one site, and each node adds its cost there.
class CallTree {
 public:
  explicit CallTree(const std::vector<std::string>& names) {
    profile.events = {"Ir"};
    profile.site_costs = CostTable(1, names.size());
    profile.call_node_costs = CostTable(1);
    for (Index function = 0; function < names.size(); ++function) {
      profile.functions.push_back({names[function]});
      profile.frames.push_back({function});
      profile.sites.push_back({.frame = function});
    }
  }

  Index call(Index parent, Index function, Count calls, Count cost) {
    profile.call_nodes.push_back({parent, function, function, calls});
    profile.call_node_costs.add_row()[0] = cost;
    profile.site_costs[function][0] += cost;
    return profile.call_nodes.size() - 1;
  }

  Profile profile;
};

TEST(CallGraph, InclusiveCostIsWhatRanWhileOnTheStack) {
  constexpr Index functions = 5;
  std::mt19937 random(1);
  for (int round = 0; round < 200; ++round) {
    CallTree tree({"a", "b", "c", "d", "e"});
    std::vector<Count> inclusive(functions);
    std::vector<Count> calls(functions);
    std::map<std::pair<Index, Index>, Count> edge_costs;
    for (Index node = 0; node < 40; ++node) {
      const Count cost = random() % 100;
      tree.call(node == 0 || random() % 10 == 0 ? no_index : random() % node, random() % functions, 3, cost);
      const std::vector<CallNode>& nodes = tree.profile.call_nodes;
      std::set<Index> on_stack;
      std::set<std::pair<Index, Index>> open_calls;
      for (Index at = node; at != no_index; at = nodes[at].parent) {
        on_stack.insert(nodes[at].function);
        if (nodes[at].parent != no_index) open_calls.emplace(nodes[nodes[at].parent].function, nodes[at].function);
      }
      for (const Index function : on_stack) inclusive[function] += cost;
      for (const auto& edge : open_calls) edge_costs[edge] += cost;
      calls[nodes[node].function] += 3;
    }
    const CallGraph graph = call_graph(tree.profile);
    EXPECT_EQ(graph.calls, calls);
    for (Index function = 0; function < functions; ++function)
      ASSERT_EQ(graph.inclusive[function][0], inclusive[function]);
    ASSERT_EQ(graph.edges.size(), edge_costs.size());
    for (const CallEdge& edge : graph.edges) ASSERT_EQ(edge.inclusive[0], edge_costs.at({edge.caller, edge.callee}));
  }
}

TEST(CallGraph, TakesRecursionAMillionDeep) {
  CallTree tree({"main", "even", "odd"});
  Index node = tree.call(no_index, 0, 1, 7);
  for (Index depth = 0; depth < 1'000'000; ++depth) node = tree.call(node, 1 + (depth % 2), 1, 2);
  const CallGraph graph = call_graph(tree.profile);
  EXPECT_THAT(graph.calls, ElementsAre(1, 500'000, 500'000));
  EXPECT_EQ(graph.inclusive[0][0], 2'000'007);
  EXPECT_EQ(graph.inclusive[1][0], 2'000'000);
  EXPECT_EQ(graph.inclusive[2][0], 1'999'998);
}

TEST(CallGraph, ClonesAndSplitPiecesAreTheirSourceFunction) {
  CallTree tree({"main", "parse", "parse.part.0", "parse.constprop.0", "read"});
  const Index main = tree.call(no_index, 0, 1, 1);
  tree.call(tree.call(tree.call(main, 1, 10, 20), 2, 4, 300), 4, 8, 4000);
  tree.call(main, 3, 5, 50000);
  const Rollup rollup = roll_up(tree.profile);
  const std::vector<CallersAndCallees> found = callers_and_callees(tree.profile, rollup, "parse");
  ASSERT_EQ(found.size(), 1);
  EXPECT_EQ(found[0].row.calls, 15);
  EXPECT_EQ((*rollup.inclusive)[found[0].row.costs][0], 54320);
  EXPECT_THAT(found[0].callers, ElementsAre(FieldsAre(0, 1, 15, Costs{54320})));
  EXPECT_THAT(found[0].callees, ElementsAre(FieldsAre(1, 4, 8, Costs{4000})));
}

TEST(CallGraph, ACycleInAForeignFileCostsNoMoreThanTheWhole) {
  CallTree tree({"main", "even", "odd"});
  for (Index function = 0; function < 3; ++function) tree.profile.site_costs[function][0] = 100;
  tree.profile.call_edges = {{0, 1, 1, {200}}, {1, 2, 10, {1000}}, {2, 1, 9, {900}}};
  const CallGraph graph = call_graph(tree.profile);
  EXPECT_EQ(graph.inclusive[0][0], 300);
  EXPECT_EQ(graph.inclusive[1][0], 200);
  EXPECT_EQ(graph.inclusive[2][0], 200);
}

}  // namespace
}  // namespace whittle
