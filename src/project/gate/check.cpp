#include "project/gate/check.h"

#include <fmt/core.h>

#include <algorithm>

#include "analysis/rollup/derived_events.h"

namespace whittle {
namespace {

/// The event whose diff explains the first failure. Nothing where there is none, or where the size failed.
std::optional<std::string> event_to_blame(const std::vector<Judgement>& judgements) {
  const auto failed = std::ranges::find(judgements, Verdict::fail, &Judgement::verdict);
  if (failed == judgements.end() || failed->quantity == Quantity::size) return std::nullopt;
  return failed->quantity == Quantity::instructions_with_repeats ? std::string(name_of("Rep"_event)) : failed->name;
}

BenchmarkVerdict judge_benchmark(const Benchmark& benchmark, BenchmarkComparison& compared,
                                 const std::vector<Acceptance>& acceptances) {
  if (!compared.failure.empty()) return {Verdict::could_not_measure};
  const EventChange main{compared.diff.event, compared.diff.total};
  BenchmarkVerdict result{.judgements = judge_budgets(benchmark, compared.before, compared.after, main, acceptances)};
  for (const Judgement& judgement : result.judgements) result.verdict = std::max(result.verdict, judgement.verdict);
  if (const auto event = event_to_blame(result.judgements); event && *event != main.event) {
    for (Profile* profile : {&compared.old_profile, &compared.new_profile}) add_derived_event(*profile, *event);
    result.blame = diff_profiles(compared.old_profile, compared.new_profile, event);
  }
  return result;
}

}  // namespace

Verdict Check::verdict() const { return std::ranges::max_element(verdicts, {}, &BenchmarkVerdict::verdict)->verdict; }

Check check_working_tree(Measurer& measurer, const std::string& against, const std::optional<std::string>& event) {
  const Repository& repository = measurer.repository();
  const Config& config = measurer.config();
  Revision base = Revision::of_commit(repository.merge_base(against, "HEAD"));
  if (!base.commit.starts_with(against)) base.label = fmt::format("the merge base with {} ({})", against, base.label);

  Check check{compare_revisions(measurer, base, working_tree(repository), event)};
  const std::vector<Acceptance> acceptances = parse_acceptances(
      repository.trailers(base.commit + "..HEAD", accept_trailer), config.benchmark_names, check.comparison.warnings);
  for (size_t index = 0; index < config.benchmarks.size(); ++index) {
    BenchmarkComparison& compared = check.comparison.benchmarks[index];
    const BenchmarkVerdict& verdict =
        check.verdicts.emplace_back(judge_benchmark(config.benchmarks[index], compared, acceptances));
    // Only what is over its budget is worth more runs.
    const auto is_over = [](const Judgement& each) {
      return each.quantity != Quantity::size && each.verdict != Verdict::pass;
    };
    if (std::ranges::any_of(verdict.judgements, is_over))
      explain(check.comparison, measurer, index, verdict.blame ? *verdict.blame : compared.diff);
  }
  return check;
}

}  // namespace whittle
