#include "engine/launcher/cross_check.h"

#include "base/error.h"
#include "engine/launcher/damage.h"
#include "profile/row_sums.h"

namespace whittle::launcher {
namespace {

Costs sum_of(const CostTable& table, size_t events) {
  Costs sum(events);
  add_rows(sum, table, 0, table.size());
  return sum;
}

template <typename Share>
Costs sum_of(const std::vector<Share>& shares, Costs sum) {
  for (const Share& share : shares) {
    for (size_t event = 0; event < sum.size(); ++event) sum[event] += share.costs[event];
  }
  return sum;
}

}  // namespace

void check_magnitudes(const Profile& profile) {
  // At a billion a second, it would take over two years to count this far.
  constexpr uint64_t most = uint64_t{1} << 56;
  uint64_t sum = 0;
  const auto check = [&](std::span<const Count> counts) {
    // Counts that are all small and not negative, as they nearly always are, can be added without a look at each.
    uint64_t all_bits = 0;
    uint64_t plain_sum = 0;
    for (const Count count : counts) {
      all_bits |= static_cast<uint64_t>(count);
      plain_sum += static_cast<uint64_t>(count);
    }
    if (all_bits < most / (counts.size() + 1)) {
      sum += plain_sum;
      require_intact(sum < 32 * most, "a counter");
      return;
    }
    for (const Count count : counts) {
      const auto magnitude = static_cast<uint64_t>(count < 0 ? -count : count);
      sum += magnitude;
      require_intact(magnitude < most && sum < 32 * most, "a counter");
    }
  };
  check(profile.site_costs.counts());
  check(profile.call_node_costs.counts());
  for (const CallNode& node : profile.call_nodes) check({&node.calls, 1});
  check(profile.other_call_costs.counts());
  check(profile.inner_run_costs.counts());
  for (const OtherCalls& other : profile.other_calls) check({&other.calls, 1});
  for (const Thread& thread : profile.threads) check(thread.costs);
  for (const Region& region : profile.regions) {
    check(region.costs);
    check({&region.entries, 1});
  }
  for (const SystemCall& call : profile.system_calls) check({&call.calls, 1});
  for (const VaryingInput& input : profile.varying_inputs) check({&input.times, 1});
}

void cross_check(const Profile& profile, const RunTotals& totals) {
  const size_t events = profile.events.size();
  const Costs by_weight = totals.columns_of(totals.all);
  const auto expect_same = [&](const Costs& sum, std::string_view way) {
    for (size_t event = 0; event < events; ++event) {
      if (sum[event] == by_weight[event]) continue;
      throw could_not_measure(
          "the engine's counts of {} disagree ({} by {}, {} in all); unless the program has a stray store, please "
          "report this, and use --engine cachegrind meanwhile",
          profile.events[event], sum[event], way, by_weight[event]);
    }
  };
  // A region whose very first instruction crashed may have some events, but has no site to put them at.
  if (profile.sites.empty() && totals.all[index("Ir"_event)] == 0) return;
  // The profile has a zero in place of any count below zero, so those show here too.
  expect_same(sum_of(profile.site_costs, events), "address");
  expect_same(sum_of(profile.threads, Costs(events)), "thread");
  const Costs outside = totals.settings.selects_regions() ? Costs(events) : totals.costs_of(totals.outside_regions);
  expect_same(sum_of(profile.regions, outside), "region");
  if (totals.settings.calls) expect_same(sum_of(profile.call_node_costs, events), "call path");
  if (!profile.heap) return;
  HeapCounts allocated;
  for (const HeapUse& use : profile.heap->uses)
    allocated += use.action == HeapAction::allocate ? use.counts : HeapCounts();
  Costs by_use = by_weight;
  by_use[profile.column_of("Allocs"_event)] = allocated.calls;
  by_use[profile.column_of("Bytes"_event)] = allocated.bytes;
  expect_same(by_use, "use of the heap");
}

}  // namespace whittle::launcher
