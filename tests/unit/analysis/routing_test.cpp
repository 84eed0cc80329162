#include "analysis/feedback/routing.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>

namespace whittle {
namespace {

using testing::ElementsAre;

constexpr Index most_nodes = 8;

struct Totals {
  std::vector<Count> supply = std::vector<Count>(most_nodes);
  std::vector<Count> demand = std::vector<Count>(most_nodes);
};

Totals totals_of(std::span<const Route> routes, std::span<const Count> counts) {
  Totals totals;
  for (size_t row = 0; row < routes.size(); ++row) {
    totals.supply[routes[row].source] += counts[row];
    totals.demand[routes[row].target] += counts[row];
  }
  return totals;
}

/// From none to more than a double can hold exactly.
std::vector<Count> any_counts(size_t size) {
  std::vector<Count> counts(size);
  for (Count& count : counts)
    count = *rc::gen::resize(100, rc::gen::inRange<Count>(0, Count{1} << *rc::gen::element(0, 3, 20, 56)));
  return counts;
}

Index any_below(Index end) { return *rc::gen::resize(100, rc::gen::inRange<Index>(0, end)); }

TEST(Routing, AFirstGuessGivesWayOnlyToTheTotalsAndNoRouteExceedsItsLimit) {
  EXPECT_THAT(counts_of_routes(std::vector<Route>{{0, 0, 9, 9}, {0, 1}, {1, 0}, {1, 1}}, {10, 10}, {10, 10}),
              ElementsAre(9, 1, 1, 9));
  EXPECT_THAT(counts_of_routes(std::vector<Route>{{0, 0, 10, 10}, {0, 1, 3}, {1, 0}}, {10, 5}, {10, 5}),
              ElementsAre(7, 3, 3));
}

TEST(Routing, ASharedTargetGetsWhatIsLeft) {
  const std::vector<Route> routes{{0, 0}, {0, 1}, {1, 1}, {1, 2}};
  EXPECT_THAT(counts_of_routes(routes, {10, 5}, {4, 8, 3}), ElementsAre(4, 6, 2, 3));
}

TEST(Routing, SourcesInARingAreAlike) {
  const std::vector<Route> routes{{0, 0}, {0, 1}, {1, 0}, {1, 1}};
  EXPECT_THAT(counts_of_routes(routes, {300, 100}, {200, 200}), ElementsAre(150, 150, 50, 50));
}

TEST(Routing, WhatHasNoRoomStaysBehind) {
  const std::vector<Route> routes{{0, 0}, {1, 1}};
  EXPECT_THAT(counts_of_routes(routes, {10, 2, 7}, {4, 9}), ElementsAre(4, 2));
}

RC_GTEST_PROP(Routing, EveryTotalIsMet, ()) {
  std::vector<Route> routes(any_below(30));
  for (Route& route : routes) route = {any_below(most_nodes), any_below(most_nodes)};
  const Totals truth = totals_of(routes, any_counts(routes.size()));
  const std::vector<Count> counts = counts_of_routes(routes, truth.supply, truth.demand);
  RC_ASSERT(std::ranges::all_of(counts, [](Count count) { return count >= 0; }));
  RC_ASSERT(totals_of(routes, counts).supply == truth.supply);
  RC_ASSERT(totals_of(routes, counts).demand == truth.demand);
}

RC_GTEST_PROP(Routing, WithoutARingTheAnswerIsTheTruth, ()) {
  std::vector<Route> routes{{0, 0}};
  for (Index sources = 1, targets = 1; sources < most_nodes && targets < most_nodes;) {
    routes.push_back(any_below(2) == 0 ? Route{sources++, any_below(targets)} : Route{any_below(sources), targets++});
  }
  const std::vector<Count> truth = any_counts(routes.size());
  const Totals totals = totals_of(routes, truth);
  RC_ASSERT(counts_of_routes(routes, totals.supply, totals.demand) == truth);
}

}  // namespace
}  // namespace whittle
