#include "analysis/rollup/call_paths.h"

namespace whittle {

CallOrigins::CallOrigins(const Profile& profile) : profile_(profile), inclusive_(profile.call_node_costs) {
  for (Index node = profile.call_nodes.size(); node-- > 0;) {
    const Index parent = profile.call_nodes[node].parent;
    if (parent != no_index) add_costs(inclusive_[parent], inclusive_[node]);
  }
}

std::span<const CallOrigins::Origin> CallOrigins::dividing(Index node, std::span<const Count> part,
                                                           bool without_inner_runs) {
  const auto others = std::ranges::equal_range(profile_.other_calls, node, {}, &OtherCalls::node);
  const size_t first_other = others.begin() - profile_.other_calls.begin();
  const size_t events = part.size();
  shares_.resize((others.size() + 1) * events);
  for (size_t event = 0; event < events; ++event) {
    const auto weight = [&](size_t other) {
      const Count inner = without_inner_runs ? profile_.inner_run_costs[first_other + other][event] : 0;
      return profile_.other_call_costs[first_other + other][event] - inner;
    };
    Count all_weights = inclusive_[node][event];
    if (without_inner_runs) {
      // The sites have more than `part` if the caller ran again as a clone, which the engine takes for another
      // function.
      all_weights = 0;
      for (size_t other = 0; other < others.size(); ++other) all_weights += weight(other);
      all_weights = std::max(all_weights, part[event]);
    }
    Apportioner apportioner(part[event], all_weights);
    for (size_t other = 0; other < others.size(); ++other) {
      shares_[((other + 1) * events) + event] = apportioner.take(weight(other));
    }
    shares_[event] = apportioner.take(INT64_MAX);
  }
  const CallNode& own = profile_.call_nodes[node];
  origins_.assign(1, {own.call_site, own.calls, std::span(shares_).first(events)});
  for (const OtherCalls& other : others) {
    origins_.front().calls -= other.calls;
    origins_.push_back({other.call_site, other.calls, std::span(shares_).subspan(origins_.size() * events, events)});
  }
  return origins_;
}

}  // namespace whittle
