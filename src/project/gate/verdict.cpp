#include "project/gate/verdict.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <map>

#include "base/error.h"
#include "base/text.h"

namespace whittle {
namespace {

/// A sum that wrapped round would turn a rise into a fall.
Count saturated_sum(Count one, Count other) {
  Count sum = 0;
  return __builtin_add_overflow(one, other, &sum) ? INT64_MAX : sum;
}

/// The sum of `events` under each seed.
Costs sums_by_seed(const Result& result, const std::vector<std::string>& events) {
  Costs sums;
  for (const Costs& totals : result.totals_by_seed) {
    Count& sum = sums.emplace_back();
    for (const std::string& event : events) {
      sum = saturated_sum(sum, totals.at(std::ranges::find(result.events, event) - result.events.begin()));
    }
  }
  return sums;
}

std::vector<Change> pair_seeds(const Judgement& judgement, const Result& before, const Result& after) {
  const std::vector<std::string> events = judgement.events();
  if (events.empty()) return {};
  const Costs old_sums = sums_by_seed(before, events);
  const Costs new_sums = sums_by_seed(after, events);
  std::vector<Change> pairs(std::min(old_sums.size(), new_sums.size()));
  for (size_t seed = 0; seed < pairs.size(); ++seed) pairs[seed] = {old_sums[seed], new_sums[seed]};
  return pairs;
}

/// A rise, and the amount of which a limit is a share.
struct Rise {
  Count amount;
  Count base;
  Count iterations;
};

/// The rises that decide the verdict.
std::vector<Rise> judged_rises(const Judgement& judgement) {
  std::vector<Rise> rises;
  for (const Change& change : judgement.by_seed.empty() ? std::vector{judgement.change} : judgement.by_seed) {
    rises.push_back(
        {change.delta() - judgement.noise.amount, judgement.whole.value_or(change.before), judgement.iterations});
  }
  return rises;
}

enum class Scope : uint8_t { benchmark, one_case };

std::vector<Judgement> budgets_of(const Benchmark& benchmark, const Result& before, const Result& after,
                                  const EventChange& main, const Limit& max_increase, Scope scope) {
  const auto change_of = [&](std::string_view event) -> Change {
    if (before.total(event) && after.total(event)) return {*before.total(event), *after.total(event)};
    throw could_not_measure("{} has a budget for {}, which its engine does not count; remove it", benchmark.name,
                            event);
  };
  std::vector<Judgement> judgements{{Quantity::event, main.event, main.total, max_increase}};
  if (main.event == name_of("Ir"_event) && after.total(name_of("Rep"_event))) {
    const Change repeats = change_of(name_of("Rep"_event));
    const Change sum{saturated_sum(main.total.before, repeats.before), saturated_sum(main.total.after, repeats.after)};
    judgements.push_back({Quantity::instructions_with_repeats, main.event, sum, max_increase});
  }
  for (const auto& [event, limit] : benchmark.event_budgets) {
    if (scope == Scope::benchmark || event != peak_name) {
      judgements.push_back({Quantity::event, event, change_of(event), limit});
    }
  }
  for (Judgement& judgement : judgements) judgement.by_seed = pair_seeds(judgement, before, after);
  if (scope == Scope::one_case) return judgements;
  if (benchmark.same_output == true) {
    const Change differs{0, before.output_hash == after.output_hash ? 0 : 1};
    judgements.push_back({Quantity::output, std::string(output_in_trailers), differs, Limit::amount(0)});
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
  if (judgement.quantity == Quantity::output) return false;
  return !acceptance.limit || judgement.name == main_event;
}

/// How many of the acceptances it takes, in order, to cover the change: 0 within the budget, and nothing beyond all.
std::optional<size_t> acceptances_needed(Rise rise, const Limit& limit, const std::vector<Acceptance>& acceptances) {
  const Count budget = limit.allowance(rise.base, rise.iterations);
  if (rise.amount <= budget) return 0;
  // The limits are taken off the excess, because their sum could overflow.
  Count excess = rise.amount - budget;
  size_t needed = 0;
  for (const Acceptance& acceptance : acceptances) {
    ++needed;
    excess -= acceptance.limit ? acceptance.limit->allowance(rise.base, rise.iterations) : excess;
    if (excess <= 0) return needed;
  }
  return std::nullopt;
}

/// `names` are those by which a trailer may call what is judged.
std::vector<Judgement> decided(std::vector<Judgement> judgements, const std::vector<Acceptance>& acceptances,
                               const std::vector<std::string>& names) {
  for (Judgement& judgement : judgements) {
    std::ranges::copy_if(acceptances, std::back_inserter(judgement.acceptances), [&](const Acceptance& each) {
      const auto is_named = [&](const std::string& name) {
        return each.is_pattern ? fits_pattern(name, each.benchmark) : name == each.benchmark;
      };
      const bool names_it = each.benchmark == every_benchmark || std::ranges::any_of(names, is_named);
      return names_it && covers(each, judgement, judgements.front().name);
    });
    judgement.decide();
  }
  return judgements;
}

EventChange change_between(const Result& before, const Result& after, const std::string& event) {
  return {event, {before.total(event).value(), after.total(event).value()}};
}

/// The steepest of the rises, rounded up to two digits. A rise that no percentage can express gives a plain amount.
std::string accepting_limit(const std::vector<Rise>& rises) {
  double percent = 0;
  Count amount = 0;
  for (const Rise& rise : rises) {
    percent = std::max(percent, 100.0 * static_cast<double>(rise.amount) / static_cast<double>(rise.base));
    amount = std::max(amount, ((rise.amount - 1) / rise.iterations) + 1);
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
  constexpr std::array names{"new", "removed", "pass", "accepted", "unsteady", "fail", "could-not-measure"};
  return names.at(static_cast<size_t>(verdict));
}

std::vector<std::string> Judgement::events() const {
  if (quantity == Quantity::instructions_with_repeats) return {name, std::string(name_of("Rep"_event))};
  return quantity == Quantity::event ? std::vector{name} : std::vector<std::string>();
}

Count Judgement::most_allowed() const {
  Count most = budget();
  for (const Acceptance& each : acceptances) {
    most =
        saturated_sum(most, each.limit ? each.limit->allowance(whole.value_or(change.before), iterations) : INT64_MAX);
  }
  return most;
}

void Judgement::decide() {
  const std::vector<Rise> rises = judged_rises(*this);
  size_t failures = 0;
  size_t most_needed = 0;
  for (const Rise& rise : rises) {
    const std::optional<size_t> needed = acceptances_needed(rise, limit, acceptances);
    failures += needed ? 0 : 1;
    most_needed = std::max(most_needed, needed.value_or(0));
  }
  verdict = most_needed == 0 ? Verdict::pass : Verdict::accepted;
  if (failures != 0) verdict = failures == rises.size() ? Verdict::fail : Verdict::unsteady;
  accepted_by = verdict == Verdict::accepted ? acceptances[most_needed - 1].commit : "";
}

Verdict worst_verdict(const std::vector<Judgement>& judgements) {
  return judgements.empty() ? Verdict::pass : std::ranges::max_element(judgements, {}, &Judgement::verdict)->verdict;
}

std::optional<Change> size_change(const Result& before, const Result& after) {
  if (!before.size || !after.size) return std::nullopt;
  return Change{loaded_bytes(*before.size), loaded_bytes(*after.size)};
}

std::vector<Judgement> judge_budgets(const Benchmark& benchmark, const Result& before, const Result& after,
                                     const EventChange& main, const std::vector<Acceptance>& acceptances) {
  return decided(budgets_of(benchmark, before, after, main, benchmark.max_increase, Scope::benchmark), acceptances,
                 {benchmark.name});
}

std::vector<Judgement> judge_case(const Benchmark& benchmark, const std::string& name, Count iterations,
                                  const Result& before, const Result& after, const std::string& main_event,
                                  const std::vector<Acceptance>& acceptances) {
  const EventChange main = change_between(before, after, main_event);
  const Limit limit = main_event == name_of("Ir"_event) ? benchmark.max_increase_of(name) : benchmark.max_increase;
  std::vector<Judgement> judgements = budgets_of(benchmark, before, after, main, limit, Scope::one_case);
  for (Judgement& judgement : judgements) judgement.iterations = iterations;
  return decided(std::move(judgements), acceptances, {benchmark.name, printable(full_case_name(benchmark.name, name))});
}

std::vector<Judgement> judge_outside_cases(const Benchmark& benchmark, const Result& before, const Result& after,
                                           const std::set<std::string>& cases, const std::string& main_event,
                                           const std::vector<Acceptance>& acceptances) {
  const auto budgets = [&](const Result& then, const Result& now) {
    const EventChange main = change_between(then, now, main_event);
    return budgets_of(benchmark, then, now, main, benchmark.max_increase, Scope::benchmark);
  };
  const auto outside = [&](const Result& result) {
    Result rest = result.without_cases(cases);
    rest.size = result.size;
    rest.output_hash = result.output_hash;
    return rest;
  };
  const std::vector<Judgement> of_whole = budgets(before, after);
  std::vector<Judgement> judgements = budgets(outside(before), outside(after));
  for (size_t index = 0; index < judgements.size(); ++index) {
    const bool is_divided = !judgements[index].events().empty() && judgements[index].name != peak_name;
    if (is_divided) judgements[index].whole = of_whole[index].change.before;
  }
  return decided(std::move(judgements), acceptances, {benchmark.name});
}

std::vector<std::string> accepting_trailers(const std::string& benchmark, const std::vector<Judgement>& judgements) {
  std::map<std::string, std::vector<Rise>> rises;  // One trailer covers both `Ir` and `Ir + Rep`.
  for (const Judgement& judgement : judgements) {
    if (judgement.verdict != Verdict::fail) continue;
    std::ranges::copy(judged_rises(judgement), std::back_inserter(rises[judgement.name]));
  }
  std::vector<std::string> trailers;
  trailers.reserve(rises.size());
  for (const auto& [name, changes] : rises) {
    const std::string limit = name == output_in_trailers ? "" : ' ' + accepting_limit(changes);
    trailers.push_back(fmt::format("{} {}{}", benchmark, name, limit));
  }
  return trailers;
}

}  // namespace whittle
