#include "analysis/rollup/cycles.h"

#include <gtest/gtest.h>

#include <bitset>
#include <random>

namespace whittle {
namespace {

TEST(Cycles, HoldTheFunctionsThatReachEachOther) {
  constexpr Index functions = 12;
  for (unsigned seed = 0; seed < 300; ++seed) {
    std::mt19937 random(seed);
    std::vector<CallEdge> edges;
    std::vector<std::bitset<functions>> reaches(functions);
    for (Index caller = 0; caller < functions; ++caller) {
      reaches[caller].set(caller);
      for (auto calls = random() % 4; calls > 0; --calls) {
        edges.push_back({caller, static_cast<Index>(random() % functions)});
        reaches[caller].set(edges.back().callee);
      }
    }
    for (Index through = 0; through < functions; ++through) {
      for (auto& reached : reaches) {
        if (reached[through]) reached |= reaches[through];
      }
    }

    const std::vector<Index> cycle = find_cycles(functions, edges);
    for (Index one = 0; one < functions; ++one) {
      for (Index other = 0; other < functions; ++other) {
        ASSERT_EQ(cycle[one] == cycle[other], reaches[one][other] && reaches[other][one]) << seed;
      }
    }
  }
}

}  // namespace
}  // namespace whittle
