#include "analysis/rollup/variation.h"

#include <algorithm>

#include "analysis/rollup/derived_events.h"
#include "analysis/rollup/rollup.h"

namespace whittle {
namespace {

void widen(Spread& spread, Count value, bool first) {
  spread = first ? Spread{value, value} : Spread{std::min(spread.least, value), std::max(spread.most, value)};
}

/// glibc's malloc draws one random key, which it stores and compares but which steers nothing.
bool is_malloc_key(const VaryingInput& input, const Profile& profile) {
  if (input.kind != InputKind::random || input.site == no_index) return false;
  for (Index frame = profile.sites[input.site].frame; frame != no_index; frame = profile.frames[frame].inlined_into) {
    const std::string_view name = source_name(profile, profile.frames[frame].function);
    if (name == "tcache_key_initialize" || name == "ptmalloc_init") return true;
  }
  return false;
}

}  // namespace

std::vector<VaryingCause> varying_causes(const Profile& profile) {
  std::vector<VaryingInput> inputs = profile.varying_inputs;
  std::ranges::stable_sort(inputs, {}, [](const VaryingInput& input) { return std::pair(input.kind, -input.times); });
  std::vector<VaryingCause> causes;
  for (const VaryingInput& input : inputs) {
    if (is_malloc_key(input, profile)) continue;
    const auto same = std::ranges::find_if(
        causes, [&](const VaryingCause& cause) { return cause.kind == input.kind && cause.what == input.what; });
    if (same != causes.end()) {
      same->times += input.times;
      continue;
    }
    causes.push_back({input.kind, input.what, "", input.times});
    if (input.site == no_index) continue;
    causes.back().function = source_name(profile, profile.outermost(profile.sites[input.site].frame).function);
  }
  return causes;
}

bool took_turns(const Profile& profile) {
  // The default schedule is not recorded.
  return std::ranges::any_of(profile.conditions.options,
                             [](const std::string& option) { return option.starts_with("--schedule="); });
}

Count Variation::median(size_t event) const {
  Costs counts;
  for (const Costs& run : totals_by_run) counts.push_back(run[event]);
  std::ranges::sort(counts);
  return counts.at((counts.size() - 1) / 2);
}

bool Variation::identical() const {
  return functions.empty() && std::ranges::all_of(totals, [](const Spread& total) { return total.width() == 0; });
}

void VariationTally::add(const Profile& profile) {
  const Costs totals = totals_with_peak(profile);
  variation_.events = events_with_peak(profile);
  variation_.totals.resize(totals.size());
  for (size_t event = 0; event < totals.size(); ++event) {
    widen(variation_.totals[event], totals[event], variation_.runs == 0);
  }
  variation_.totals_by_run.push_back(totals);
  ++variation_.runs;

  const Rollup rollup = roll_up(profile);
  std::map<std::pair<std::string, std::string>, Count> costs;
  for (const RollupRow& row : rollup.rows) {
    const std::string_view object = row.object == no_index ? "" : object_name(profile.objects[row.object]);
    costs[{std::string(row.name), std::string(object)}] += rollup.self[row.costs][rollup.order_event];
  }
  for (const auto& [key, cost] : costs) {
    Seen& seen = functions_[key];
    widen(seen.cost, cost, seen.runs++ == 0);
  }
}

Variation VariationTally::result() const {
  Variation variation = variation_;
  for (auto [key, seen] : functions_) {
    if (seen.runs < variation.runs) widen(seen.cost, 0, false);
    if (seen.cost.width() != 0) variation.functions.push_back({key.first, key.second, seen.cost});
  }
  std::ranges::stable_sort(variation.functions, std::greater(), [](const auto& varied) { return varied.cost.width(); });
  return variation;
}

}  // namespace whittle
