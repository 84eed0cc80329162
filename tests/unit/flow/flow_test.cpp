#include <gtest/gtest.h>

#include <algorithm>
#include <random>

#include "engine/flow/flow_solver.h"
#include "engine/flow/spanning_tree.h"

namespace whittle::flow {
namespace {

using protocol::BlockRecord;

/// A random flow graph, with counters on the edges that a random spanning tree leaves over.
class CountedGraph {
 public:
  explicit CountedGraph(std::mt19937& random) : blocks(1 + (random() % 30)) {
    const auto any_target = [&] {
      return random() % 4 == 0 ? protocol::outside : static_cast<uint32_t>(random() % blocks.size());
    };
    for (uint32_t index = 0; index < blocks.size(); ++index) {
      BlockRecord& block = blocks[index];
      block.instructions = 1 + (random() % 9);
      block.flags = index == 0 || random() % 5 == 0 ? BlockRecord::open : 0;
      block.fall = random() % 3 == 0 ? protocol::no_edge : any_target();
      block.taken = block.fall != protocol::no_edge && random() % 3 == 0 ? protocol::no_edge : any_target();
    }
    place_counters(random);
  }

  std::vector<BlockRecord> blocks;
  std::vector<int64_t> block_weights;
  std::vector<int64_t> fall_weights;
  SpanningTree tree;

 private:
  static uint32_t node_of(uint32_t target) { return target == protocol::outside ? outside_node : start_node(target); }

  void place_counters(std::mt19937& random) {
    tree.start(node_count(blocks.size()));
    std::vector<std::pair<uint32_t, bool>> others;
    for (uint32_t index = 0; index < blocks.size(); ++index) {
      const BlockRecord& block = blocks[index];
      if ((block.flags & BlockRecord::open) != 0) {
        EXPECT_FALSE(tree.offer(outside_node, start_node(index), 0));
      }
      if (block.taken != protocol::no_edge) {
        EXPECT_FALSE(tree.offer(end_node(index), node_of(block.taken), 0));
      }
      others.emplace_back(index, false);
      if (block.fall != protocol::no_edge) others.emplace_back(index, true);
    }
    std::ranges::shuffle(others, random);
    block_weights.resize(blocks.size());
    fall_weights.resize(blocks.size());
    for (const auto& [index, is_fall] : others) {
      BlockRecord& block = blocks[index];
      const std::optional<int64_t> weight = is_fall
                                                ? tree.offer(end_node(index), node_of(block.fall), 0)
                                                : tree.offer(start_node(index), end_node(index), block.instructions);
      if (!weight) continue;
      block.flags |= is_fall ? BlockRecord::counts_fall : BlockRecord::counts_block;
      (is_fall ? fall_weights : block_weights)[index] = *weight;
    }
  }
};

TEST(Flow, AFewCountersGiveBackAWholeWalk) {
  for (unsigned seed = 0; seed < 500; ++seed) {
    SCOPED_TRACE(seed);
    std::mt19937 random(seed);
    CountedGraph graph(random);
    const size_t size = graph.blocks.size();
    std::vector<int64_t> passages(size);
    std::vector<int64_t> falls(size);
    std::vector<FlowSolver::ExtraFlow> extra(size);
    int64_t executed = 0;
    int64_t weighted = 0;
    for (int walk = 0; walk < 20; ++walk) {
      uint32_t at = random() % size;
      if ((graph.blocks[at].flags & BlockRecord::open) == 0) at = 0;
      while (at != protocol::outside) {
        // Anywhere on the way, the weighted counters fall short of the work done by just the potential.
        ASSERT_EQ(weighted + graph.tree.potential(start_node(at)), executed);
        if (random() % 50 == 0) {  // A signal ends the walk.
          weighted += graph.tree.potential(start_node(at));
          --extra[at].into_start;
          break;
        }
        const BlockRecord& block = graph.blocks[at];
        const bool is_taken =
            block.fall == protocol::no_edge || (block.taken != protocol::no_edge && random() % 2 == 0);
        ++passages[at];
        falls[at] += is_taken ? 0 : 1;
        executed += block.instructions;
        weighted += graph.block_weights[at] + (is_taken ? 0 : graph.fall_weights[at]);
        at = is_taken ? block.taken : block.fall;
      }
    }
    EXPECT_EQ(weighted, executed);

    std::vector<int64_t> counters;
    for (size_t index = 0; index < size; ++index) {
      if ((graph.blocks[index].flags & BlockRecord::counts_block) != 0) counters.push_back(passages[index]);
      if ((graph.blocks[index].flags & BlockRecord::counts_fall) != 0) counters.push_back(falls[index]);
    }
    FlowSolver solver;
    const std::span<const int64_t> solved = solver.solve(graph.blocks, 0, counters, extra);
    EXPECT_EQ(std::vector(solved.begin(), solved.end()), passages);
  }
}

TEST(Flow, TheWeightsOfTheHeadersExample) {
  enum : uint8_t { a, b, c };
  SpanningTree tree;
  tree.start(node_count(3));
  EXPECT_FALSE(tree.offer(outside_node, start_node(a), 0));
  EXPECT_FALSE(tree.offer(start_node(a), end_node(a), 3));
  for (const size_t block : {b, c}) {
    EXPECT_FALSE(tree.offer(end_node(a), start_node(block), 0));
    EXPECT_FALSE(tree.offer(end_node(block), outside_node, 0));
  }
  EXPECT_EQ(tree.offer(start_node(b), end_node(b), 5), 3 + 5);
  EXPECT_EQ(tree.offer(start_node(c), end_node(c), 2), 3 + 2);
}

}  // namespace
}  // namespace whittle::flow
