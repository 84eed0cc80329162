#include "engine/translate/hot/profile.h"

#include <algorithm>

namespace whittle::engine {

Thresholds::Thresholds(const Flavour& flavour) {
  if (flavour.uses(protocol::Optimisation::patient_tiering)) return;
  hot = warm = 1;
  rise_for_each_instruction = exits_for_each_instruction = 0;
  calls_for_each_inlined_instruction = 0;
  samples = 1;
}

void HotProfile::add_passages(Address end, int64_t runs, int64_t falls) {
  Ending& ending = endings_[value(end)];
  ending.runs += static_cast<float>(runs);
  ending.falls += static_cast<float>(falls);
}

void HotProfile::add_sample(uint32_t end, uint32_t target) {
  const uint32_t hits = ++hits_[uint64_t{end} << 32 | target];
  Site& site = sites_[end];
  ++site.samples;
  const size_t rank = target == site.targets[0] ? 0 : 1;
  if (hits <= site.hits[rank]) return;
  site.targets[rank] = target;
  site.hits[rank] = hits;
  if (site.hits[1] <= site.hits[0]) return;
  std::swap(site.targets[0], site.targets[1]);
  std::swap(site.hits[0], site.hits[1]);
}

HotProfile::Ending HotProfile::ending_at(Address end) {
  if (makes_counts_up_) {
    // Each of these leads to another arrangement of a branch and its counters.
    constexpr float runs = 1e6F;
    constexpr std::array shares_falling = {0.F, 0.001F, 0.2F, 0.5F, 0.8F, 0.999F, 1.F};
    return {runs, runs * shares_falling[value(end) % shares_falling.size()]};
  }
  const Ending* ending = endings_.find(value(end));
  if (ending == nullptr || ending->runs <= 0) return {};
  return {ending->runs, std::clamp(ending->falls, 0.F, ending->runs)};
}

std::array<HotProfile::Target, 2> HotProfile::usual_targets(Address end) {
  const Site* site = sites_.find(value(end));
  if (site == nullptr || site->samples < thresholds.samples) return {};
  const auto target = [&](size_t rank) {
    return Target{Address{site->targets[rank]},
                  static_cast<float>(site->hits[rank]) / static_cast<float>(site->samples)};
  };
  return {target(0), target(1)};
}

}  // namespace whittle::engine
