#include "project/gate/verdict.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <map>

#include "base/error.h"

namespace whittle {
namespace {

/// A sum that wrapped round would turn a rise into a fall.
Count saturated_sum(Count one, Count other) {
  Count sum = 0;
  return __builtin_add_overflow(one, other, &sum) ? INT64_MAX : sum;
}

/// The sum of `events` under each seed.
Costs sums_by_seed(const Result& result, const std::vector<std::string_view>& events) {
  Costs sums;
  for (const Costs& totals : result.totals_by_seed) {
    Count& sum = sums.emplace_back();
    for (const std::string_view event : events) {
      sum = saturated_sum(sum, totals.at(std::ranges::find(result.events, event) - result.events.begin()));
    }
  }
  return sums;
}

std::vector<Change> pair_seeds(const Judgement& judgement, const Result& before, const Result& after) {
  if (judgement.quantity == Quantity::size) return {};
  std::vector<std::string_view> events{judgement.name};
  if (judgement.quantity == Quantity::instructions_with_repeats) events.push_back(name_of("Rep"_event));
  const Costs old_sums = sums_by_seed(before, events);
  const Costs new_sums = sums_by_seed(after, events);
  std::vector<Change> pairs(std::min(old_sums.size(), new_sums.size()));
  for (size_t seed = 0; seed < pairs.size(); ++seed) pairs[seed] = {old_sums[seed], new_sums[seed]};
  return pairs;
}

/// The changes that decide the verdict.
std::vector<Change> judged_changes(const Judgement& judgement) {
  return judgement.by_seed.empty() ? std::vector{judgement.change} : judgement.by_seed;
}

std::vector<Judgement> budgets_of(const Benchmark& benchmark, const Result& before, const Result& after,
                                  const EventChange& main) {
  const auto change_of = [&](std::string_view event) -> Change {
    if (before.total(event) && after.total(event)) return {*before.total(event), *after.total(event)};
    throw could_not_measure("{} has a budget for {}, which its engine does not count; remove it", benchmark.name,
                            event);
  };
  std::vector<Judgement> judgements{{Quantity::event, main.event, main.total, benchmark.max_increase}};
  if (main.event == name_of("Ir"_event) && after.total(name_of("Rep"_event))) {
    const Change repeats = change_of(name_of("Rep"_event));
    const Change sum{saturated_sum(main.total.before, repeats.before), saturated_sum(main.total.after, repeats.after)};
    judgements.push_back({Quantity::instructions_with_repeats, main.event, sum, benchmark.max_increase});
  }
  for (const auto& [event, limit] : benchmark.event_budgets) {
    judgements.push_back({Quantity::event, event, change_of(event), limit});
  }
  if (benchmark.max_size_increase) {
    const std::optional<Change> size = size_change(before, after);
    if (!size) throw could_not_measure("{} has a size budget but nothing to size; give it `artifacts`", benchmark.name);
    judgements.push_back({Quantity::size, std::string(size_in_trailers), *size, *benchmark.max_size_increase});
  }
  return judgements;
}

bool covers(const Acceptance& acceptance, const Judgement& judgement, const std::string& main_event) {
  if (!acceptance.what.empty()) return acceptance.what == judgement.name;
  return !acceptance.limit || judgement.name == main_event;
}

/// How many of the acceptances it takes, in order, to cover the change: 0 within the budget, and nothing beyond all.
std::optional<size_t> acceptances_needed(const Change& change, const Limit& limit,
                                         const std::vector<Acceptance>& acceptances) {
  const Count budget = limit.allowance(change.before);
  if (change.delta() <= budget) return 0;
  // The limits are taken off the excess, because their sum could overflow.
  Count excess = change.delta() - budget;
  size_t needed = 0;
  for (const Acceptance& acceptance : acceptances) {
    ++needed;
    excess -= acceptance.limit ? acceptance.limit->allowance(change.before) : excess;
    if (excess <= 0) return needed;
  }
  return std::nullopt;
}

void judge(Judgement& judgement, std::vector<Acceptance> acceptances, const std::string& main_event) {
  std::erase_if(acceptances, [&](const Acceptance& acceptance) { return !covers(acceptance, judgement, main_event); });
  const std::vector<Change> changes = judged_changes(judgement);
  size_t failures = 0;
  size_t most_needed = 0;
  for (const Change& change : changes) {
    const std::optional<size_t> needed = acceptances_needed(change, judgement.limit, acceptances);
    failures += needed ? 0 : 1;
    most_needed = std::max(most_needed, needed.value_or(0));
  }
  if (failures != 0) {
    judgement.verdict = failures == changes.size() ? Verdict::fail : Verdict::unsteady;
  } else if (most_needed != 0) {
    judgement.verdict = Verdict::accepted;
    judgement.accepted_by = acceptances[most_needed - 1].commit;
  }
}

/// The steepest of the rises, rounded up to two digits. A rise that no percentage can express gives a plain amount.
std::string accepting_limit(const std::vector<Change>& rises) {
  double percent = 0;
  Count amount = 0;
  for (const Change& rise : rises) {
    percent = std::max(percent, 100.0 * static_cast<double>(rise.delta()) / static_cast<double>(rise.before));
    amount = std::max(amount, rise.delta());
  }
  if (std::isfinite(percent)) {
    const int decimals = std::clamp(1 - static_cast<int>(std::floor(std::log10(percent))), 0, 9);
    const double unit = std::pow(10.0, -decimals);
    std::string text = fmt::format("{:.{}f}%", (std::floor(percent / unit) + 1) * unit, decimals);
    if (Limit::parse(text)) return text;
  }
  return std::to_string(amount);
}

}  // namespace

std::string_view verdict_name(Verdict verdict) {
  constexpr std::array names{"pass", "accepted", "unsteady", "fail", "could-not-measure"};
  return names.at(static_cast<size_t>(verdict));
}

std::optional<Change> size_change(const Result& before, const Result& after) {
  if (!before.size || !after.size) return std::nullopt;
  return Change{loaded_bytes(*before.size), loaded_bytes(*after.size)};
}

std::vector<Judgement> judge_budgets(const Benchmark& benchmark, const Result& before, const Result& after,
                                     const EventChange& main, const std::vector<Acceptance>& acceptances) {
  std::vector<Acceptance> its_own = acceptances;
  std::erase_if(its_own, [&](const Acceptance& acceptance) {
    return acceptance.benchmark != benchmark.name && acceptance.benchmark != every_benchmark;
  });
  std::vector<Judgement> judgements = budgets_of(benchmark, before, after, main);
  for (Judgement& judgement : judgements) {
    judgement.by_seed = pair_seeds(judgement, before, after);
    judge(judgement, its_own, main.event);
  }
  return judgements;
}

std::vector<std::string> accepting_trailers(const std::string& benchmark, const std::vector<Judgement>& judgements) {
  std::map<std::string, std::vector<Change>> rises;  // One trailer covers both `Ir` and `Ir + Rep`.
  for (const Judgement& judgement : judgements) {
    if (judgement.verdict != Verdict::fail) continue;
    std::ranges::copy(judged_changes(judgement), std::back_inserter(rises[judgement.name]));
  }
  std::vector<std::string> trailers;
  trailers.reserve(rises.size());
  for (const auto& [name, changes] : rises) {
    trailers.push_back(fmt::format("{} {} {}", benchmark, name, accepting_limit(changes)));
  }
  return trailers;
}

}  // namespace whittle
