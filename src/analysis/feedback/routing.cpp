#include "analysis/feedback/routing.h"

#include <absl/container/flat_hash_map.h>

#include <algorithm>

namespace whittle {
namespace {

/// Scales the routes to fit their sources and their targets in turn. That approaches the answer in which the sources
/// are most alike, but reaches it neither exactly nor in whole numbers.
std::vector<double> proportional_shares(std::span<const Route> routes, std::span<const Count> supply,
                                        std::span<const Count> demand) {
  constexpr int rounds = 32;
  std::vector<double> shares(routes.size());
  std::ranges::transform(routes, shares.begin(), [](const Route& route) { return route.first < route.most ? 1 : 0; });
  const auto fit = [&](Index Route::* end, std::span<const Count> totals) {
    std::vector<double> sums(totals.size());
    for (size_t row = 0; row < routes.size(); ++row) sums[routes[row].*end] += shares[row];
    for (size_t row = 0; row < routes.size(); ++row) {
      const Index node = routes[row].*end;
      if (shares[row] > 0) shares[row] = shares[row] / sums[node] * static_cast<double>(totals[node]);
    }
  };
  for (int round = 0; round < rounds; ++round) {
    fit(&Route::target, demand);
    fit(&Route::source, supply);
  }
  return shares;
}

class Router {
 public:
  Router(std::span<const Route> routes, std::vector<Count> supply, std::vector<Count> demand)
      : routes_(routes),
        supply_(std::move(supply)),
        demand_(std::move(demand)),
        counts_(routes.size()),
        leaving_(supply_.size()),
        arriving_(demand_.size()) {}

  std::vector<Count> solve() && {
    for (Index row = 0; row < routes_.size(); ++row) load(row, routes_[row].first);
    const std::vector<double> shares = proportional_shares(routes_, supply_, demand_);
    for (Index row = 0; row < routes_.size(); ++row) {
      load(row, static_cast<Count>(shares[row]));
      leaving_[routes_[row].source].push_back(row);
      arriving_[routes_[row].target].push_back(row);
    }
    for (Index source = 0; source < supply_.size(); ++source) {
      while (supply_[source] > 0 && send_more(source)) {
      }
    }
    return std::move(counts_);
  }

 private:
  [[nodiscard]] Count room_on(Index route) const { return routes_[route].most - counts_[route]; }

  void load(Index row, Count wanted) {
    const Route& route = routes_[row];
    const Count amount = std::min({wanted, room_on(row), supply_[route.source], demand_[route.target]});
    counts_[row] += amount;
    supply_[route.source] -= amount;
    demand_[route.target] -= amount;
  }

  /// Finds the nearest target with demand left. The way there may lead through full targets, at each of which another
  /// source makes room by sending its part elsewhere.
  bool send_more(Index start) {
    reached_by_.clear();
    makes_room_on_ = {{start, no_index}};
    std::vector<Index> sources{start};
    for (size_t next = 0; next < sources.size(); ++next) {
      for (const Index route : leaving_[sources[next]]) {
        const Index target = routes_[route].target;
        if (room_on(route) == 0 || !reached_by_.try_emplace(target, route).second) continue;
        if (demand_[target] > 0) {
          shift(start, target);
          return true;
        }
        for (const Index other : arriving_[target]) {
          if (counts_[other] > 0 && makes_room_on_.try_emplace(routes_[other].source, other).second)
            sources.push_back(routes_[other].source);
        }
      }
    }
    return false;
  }

  void shift(Index start, Index end) {
    Count amount = std::min(supply_[start], demand_[end]);
    std::vector<std::pair<Index, Count>> steps;
    for (Index target = end;;) {
      const Index growing = reached_by_.at(target);
      steps.emplace_back(growing, 1);
      amount = std::min(amount, room_on(growing));
      const Index shrinking = makes_room_on_.at(routes_[growing].source);
      if (shrinking == no_index) break;
      steps.emplace_back(shrinking, -1);
      amount = std::min(amount, counts_[shrinking]);
      target = routes_[shrinking].target;
    }
    for (const auto& [route, sign] : steps) counts_[route] += sign * amount;
    supply_[start] -= amount;
    demand_[end] -= amount;
  }

  std::span<const Route> routes_;
  // What is left of each.
  std::vector<Count> supply_;
  std::vector<Count> demand_;
  std::vector<Count> counts_;
  std::vector<std::vector<Index>> leaving_;
  std::vector<std::vector<Index>> arriving_;
  // The routes by which the last search came to each target, and to each source.
  absl::flat_hash_map<Index, Index> reached_by_;
  absl::flat_hash_map<Index, Index> makes_room_on_;
};

}  // namespace

std::vector<Count> counts_of_routes(std::span<const Route> routes, std::vector<Count> supply,
                                    std::vector<Count> demand) {
  return Router(routes, std::move(supply), std::move(demand)).solve();
}

}  // namespace whittle
