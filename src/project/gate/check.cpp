#include "project/gate/check.h"

#include <algorithm>
#include <array>

#include "base/error.h"
#include "project/gate/acceptance.h"

namespace whittle {
namespace {

bool covers(const Acceptance& acceptance, const Judgement& judgement, const std::string& main_event) {
  const std::string event = judgement.event();
  if (!acceptance.what.empty()) return acceptance.what == event;
  return !acceptance.limit || event == main_event;
}

void judge(Judgement& judgement, const std::vector<Acceptance>& acceptances, const std::string& main_event) {
  Count excess =
      judgement.change.delta() - std::min(judgement.change.delta(), judgement.limit.allowance(judgement.change.before));
  if (excess == 0) return;
  judgement.verdict = Verdict::fail;
  for (const Acceptance& acceptance : acceptances) {
    if (!covers(acceptance, judgement, main_event)) continue;
    excess -= acceptance.limit ? acceptance.limit->allowance(judgement.change.before) : excess;
    if (excess > 0) continue;
    judgement.verdict = Verdict::accepted;
    judgement.accepted_by = acceptance.commit;
    return;
  }
}

std::vector<Judgement> budgets_of(const Benchmark& benchmark, const BenchmarkComparison& compared) {
  const auto change_of = [&](const std::string& event) -> Change {
    const auto before = compared.before.total(event);
    const auto after = compared.after.total(event);
    if (before && after) return {*before, *after};
    throw could_not_measure("{} has a budget for {}, which its engine does not count; remove it", benchmark.name,
                            event);
  };
  const std::string& main_event = compared.diff.event;
  std::vector<Judgement> judgements{{main_event, compared.diff.total, benchmark.max_increase}};
  if (main_event == "Ir" && compared.after.total("Rep")) {
    const Change repeats = change_of("Rep");
    const Change sum{compared.diff.total.before + repeats.before, compared.diff.total.after + repeats.after};
    judgements.push_back({instructions_with_repeats, sum, benchmark.max_increase});
  }
  for (const auto& [event, limit] : benchmark.event_budgets) judgements.push_back({event, change_of(event), limit});
  if (benchmark.max_size_increase) {
    const std::optional<Change> size = compared.size();
    if (!size) throw could_not_measure("{} has a size budget but nothing to size; give it `artifacts`", benchmark.name);
    judgements.push_back({"size", *size, *benchmark.max_size_increase});
  }
  return judgements;
}

BenchmarkVerdict judge_benchmark(const Benchmark& benchmark, const BenchmarkComparison& compared,
                                 std::vector<Acceptance> acceptances) {
  if (!compared.failure.empty()) return {Verdict::could_not_measure};
  std::erase_if(acceptances, [&](const Acceptance& acceptance) {
    return acceptance.benchmark != benchmark.name && acceptance.benchmark != "all";
  });
  BenchmarkVerdict result{.judgements = budgets_of(benchmark, compared)};
  for (Judgement& judgement : result.judgements) {
    judge(judgement, acceptances, compared.diff.event);
    result.verdict = std::max(result.verdict, judgement.verdict);
  }
  const auto culprit = std::ranges::find(result.judgements, Verdict::fail, &Judgement::verdict);
  if (culprit != result.judgements.end() && culprit->what != compared.diff.event && culprit->what != "size") {
    const std::string event = culprit->what == instructions_with_repeats ? "Rep" : culprit->what;
    result.blame = diff_profiles(compared.old_profile, compared.new_profile, event);
  }
  return result;
}

}  // namespace

std::string_view verdict_name(Verdict verdict) {
  constexpr std::array names{"pass", "accepted", "fail", "could-not-measure"};
  return names.at(static_cast<size_t>(verdict));
}

Verdict Check::verdict() const { return std::ranges::max_element(verdicts, {}, &BenchmarkVerdict::verdict)->verdict; }

Check check_working_tree(Measurer& measurer, const std::string& against, const std::optional<std::string>& event) {
  const Repository& repository = measurer.repository();
  const Config& config = measurer.config();
  Revision base = Revision::of_commit(repository.merge_base(against, "HEAD"));
  if (!base.commit.starts_with(against)) base.label = fmt::format("the merge base with {} ({})", against, base.label);

  Check check{compare_revisions(measurer, base, working_tree(repository), event)};
  const auto acceptances = read_acceptances(repository, base.commit, config.benchmark_names, check.comparison.warnings);
  for (size_t index = 0; index < config.benchmarks.size(); ++index) {
    check.verdicts.push_back(
        judge_benchmark(config.benchmarks[index], check.comparison.benchmarks[index], acceptances));
  }
  return check;
}

}  // namespace whittle
