#include "project/gate/judging.h"

#include <fmt/core.h>

#include <algorithm>
#include <ranges>

#include "base/text.h"

namespace whittle {
namespace {

JudgedPart judged(Part part, std::vector<Judgement> judgements) {
  const Verdict verdict = worst_verdict(judgements);
  return {std::move(part), std::move(judgements), verdict};
}

std::set<std::string> names_of_cases(const Result& before, const Result& after) {
  std::set<std::string> names;
  for (const Result* result : {&before, &after}) {
    for (const std::string& name : result->cases | std::views::keys) names.insert(name);
  }
  return names;
}

bool is_paired(const BenchmarkComparison& compared, const std::string& name) {
  return compared.before.cases.contains(name) && compared.after.cases.contains(name);
}

/// A new case is no rise, so what is judged here lies outside every case. But where a region was only taken away from
/// around its code, that code has moved outside, and then the cases that came or went are counted in.
///
/// Totals cannot tell that from a case that went while other work came, nor a new case from code that was there before.
/// So wherever a rise could hide in either way, there is a warning.
JudgedPart judge_rest(const Benchmark& benchmark, BenchmarkComparison& compared,
                      const std::vector<Acceptance>& acceptances) {
  const auto outside = [&](const std::set<std::string>& cases) {
    return judged({.cases_left_out = cases}, judge_outside_cases(benchmark, compared.before, compared.after, cases,
                                                                 compared.diff.event, acceptances));
  };
  std::set<std::string> cases = names_of_cases(compared.before, compared.after);
  JudgedPart outside_all = outside(cases);
  if (std::erase_if(cases, [&](const std::string& name) { return !is_paired(compared, name); }) == 0)
    return outside_all;
  JudgedPart outside_paired = outside(cases);

  const Judgement& rest = outside_all.judgements.front();
  const bool has_moved_out = outside_paired.verdict < outside_all.verdict;
  const bool has_moved_in = -rest.change.delta() > rest.budget();
  const bool some_went = cases.size() < compared.before.cases.size();
  if (has_moved_out || (outside_paired.verdict == Verdict::fail && (has_moved_in || some_went))) {
    const Change& unpaired = outside_paired.judgements.front().change;
    compared.warnings.push_back(
        fmt::format("cases came or went, which can hide a rise: with what is outside every case, they went from {} to "
                    "{}; {} in a commit of their own to have the rest compared",
                    with_commas(unpaired.before), with_commas(unpaired.after),
                    is_of_harness(compared.new_profile) ? "rename benchmarks" : "change the regions"));
  }
  return has_moved_out ? outside_paired : outside_all;
}

/// For each case, the regions within it that only one side has. Their code counts as the case's own on the other side.
std::map<std::string, std::set<std::string>> unpaired_inner_cases(const BenchmarkComparison& compared,
                                                                  const std::set<std::string>& names) {
  std::map<std::string, std::set<std::string>> inner;
  for (const std::string& name : names) {
    if (is_paired(compared, name)) continue;
    for (size_t end = name.rfind('/'); end != std::string::npos && end != 0; end = name.rfind('/', end - 1)) {
      if (!is_paired(compared, name.substr(0, end))) continue;
      inner[name.substr(0, end)].insert(name);
      break;
    }
  }
  return inner;
}

/// A name such as "sort/1000" need not lie within the case "sort". If it does, that case falls when it comes and rises
/// when it goes, unless it takes the place of another.
bool lie_within(const BenchmarkComparison& compared, const std::string& name, const std::set<std::string>& inner) {
  const auto count = [&](const Result& result) { return result.of_case(name).total(compared.diff.event).value(); };
  const Count change = count(compared.after) - count(compared.before);
  const auto is_new = [&](const std::string& each) { return compared.after.cases.contains(each); };
  const bool some_came = std::ranges::any_of(inner, is_new);
  const bool some_went = !std::ranges::all_of(inner, is_new);
  return (some_came && some_went) || (some_came ? change < 0 : change > 0);
}

/// Outside a harness's cases lies only what it counted and then withdrew. The size and the peak are still judged.
void excuse_untimed_work(JudgedPart& rest) {
  for (Judgement& judgement : rest.judgements) {
    if (!judgement.whole) continue;
    judgement.change = {};
    judgement.by_seed.clear();
    judgement.decide();
  }
  rest.verdict = worst_verdict(rest.judgements);
}

void warn_of_renumbering(BenchmarkComparison& compared, const std::set<std::string>& names) {
  for (const std::string& name : names) {
    const std::string first = name.substr(0, name.rfind(" #"));
    if (first == name || is_paired(compared, name) || !is_paired(compared, first)) continue;
    compared.warnings.push_back(
        fmt::format("benchmarks called {} came or went, and are paired by their order, so unlike ones may be compared; "
                    "give each a name of its own",
                    first));
    return;
  }
}

BenchmarkVerdict judge_cases(const Benchmark& benchmark, BenchmarkComparison& compared,
                             const std::vector<Acceptance>& acceptances) {
  const std::string& event = compared.diff.event;
  const std::set<std::string> names = names_of_cases(compared.before, compared.after);
  const auto inner_cases =
      unpaired_inner_cases(compared, is_of_harness(compared.new_profile) ? std::set<std::string>() : names);
  BenchmarkVerdict verdict{{judge_rest(benchmark, compared, acceptances)}};
  if (is_of_harness(compared.new_profile)) {
    excuse_untimed_work(verdict.parts.front());
    warn_of_renumbering(compared, names);
  }
  for (const std::string& name : names) {
    Part part{name};
    const auto inner = inner_cases.find(name);
    if (inner != inner_cases.end() && lie_within(compared, name, inner->second)) part.inner_cases = inner->second;
    if (is_paired(compared, name)) {
      part.iterations = std::max(compared.before.cases.at(name).iterations, compared.after.cases.at(name).iterations);
    }
    const Result before = compared.before.of_case(name, part.inner_cases, part.iterations);
    const Result after = compared.after.of_case(name, part.inner_cases, part.iterations);
    if (before.ok() && after.ok()) {
      std::vector<Judgement> judgements =
          judge_case(benchmark, name, part.iterations, before, after, event, acceptances);
      verdict.parts.push_back(judged(std::move(part), std::move(judgements)));
    } else {
      verdict.parts.push_back({.part = std::move(part),
                               .verdict = after.ok() ? Verdict::added : Verdict::removed,
                               .lone_count = (after.ok() ? after : before).total(event)});
    }
  }
  return verdict;
}

void warn_of_risen_regions(const Benchmark& benchmark, BenchmarkComparison& compared) {
  constexpr size_t most_named = 5;
  std::vector<const RegionChange*> risen;
  for (const RegionChange& region : compared.diff.regions) {
    const bool is_over = region.cost.delta() > benchmark.max_increase.allowance(region.cost.before);
    if (is_over && region.cost.before > 0 && region.name != "(outside regions)") risen.push_back(&region);
  }
  for (const RegionChange* region : risen | std::views::take(most_named)) {
    compared.warnings.push_back(
        fmt::format("the region {} rose from {} to {}, past the budget, but only the total is judged; set cases = true",
                    region->name, with_commas(region->cost.before), with_commas(region->cost.after)));
  }
  if (risen.size() > most_named) {
    compared.warnings.push_back(fmt::format("{} more regions rose past the budget", risen.size() - most_named));
  }
}

}  // namespace

BenchmarkVerdict judge_counts(const Benchmark& benchmark, BenchmarkComparison& compared,
                              const std::vector<Acceptance>& acceptances) {
  if (!compared.failure.empty()) return {{{.verdict = Verdict::could_not_measure}}};
  const bool has_any = !compared.before.cases.empty() || !compared.after.cases.empty();
  if (benchmark.has_cases && has_any && compared.diff.event != peak_name) {
    return judge_cases(benchmark, compared, acceptances);
  }
  const EventChange main{compared.diff.event, compared.diff.total};
  BenchmarkVerdict verdict{{judged({}, judge_budgets(benchmark, compared.before, compared.after, main, acceptances))}};
  if (verdict.verdict() == Verdict::pass) warn_of_risen_regions(benchmark, compared);
  return verdict;
}

Doubts::Doubts(const Benchmark& benchmark, BenchmarkComparison& compared, BenchmarkVerdict& verdict)
    : compared_(compared), verdict_(verdict), finder_(benchmark, {&compared.old_profile, &compared.new_profile}) {
  for (JudgedPart& part : verdict.parts) {
    for (Judgement& judgement : part.judgements) {
      Question question{&part.part, judgement.events(), judgement.change.delta(), judgement.most_allowed()};
      if (question.events.empty() || !finder_.is_in_doubt(question)) continue;
      questions_.push_back(std::move(question));
      judgements_.push_back(&judgement);
    }
  }
}

std::vector<Benchmark> Doubts::likely_reruns() const {
  const auto is_over = [](const Question& question) { return question.change > question.most_allowed; };
  return std::ranges::any_of(questions_, is_over) ? finder_.likely_reruns() : std::vector<Benchmark>();
}

void Doubts::resolve(const Reruns* reruns) {
  finder_.answer(questions_, reruns, compared_.warnings);
  for (size_t index = 0; index < questions_.size(); ++index) {
    Judgement& judgement = *judgements_[index];
    const Verdict with_noise = judgement.verdict;
    judgement.noise = questions_[index].noise;
    judgement.decide();
    // A little noise in a rise that fails anyway is not worth a second number in the report.
    const bool is_slight = judgement.noise.amount > 0 && judgement.noise.amount < judgement.change.delta() / 10;
    if (is_slight && judgement.verdict == with_noise) judgement.noise.amount = 0;
  }
  for (JudgedPart& part : verdict_.parts) {
    if (!part.judgements.empty()) part.verdict = worst_verdict(part.judgements);
  }
}

}  // namespace whittle
