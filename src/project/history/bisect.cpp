#include "project/history/bisect.h"

#include <algorithm>
#include <cmath>
#include <ranges>

#include "analysis/diff/per_iteration.h"
#include "base/error.h"
#include "project/gate/explanation.h"
#include "project/history/culprit_search.h"
#include "project/history/steady_counts.h"

namespace whittle {
namespace {

class GitGraph : public CommitGraph {
 public:
  explicit GitGraph(const Repository& repository) : repository_(repository) {}

  [[nodiscard]] std::vector<Commit> commits_between(const std::string& from, const std::string& to) const override {
    return repository_.log({"--ancestry-path", from + ".." + to});
  }
  [[nodiscard]] std::optional<std::string> merge_base(const std::string& one, const std::string& other) const override {
    return repository_.find_merge_base(one, other);
  }

 private:
  const Repository& repository_;
};

std::vector<KeyedResult> results_at_end(Measurer& measurer, const Revision& end, const std::string& event) {
  std::vector<KeyedResult> results = measurer.results(end, Reuse::successes);
  for (const KeyedResult& measured : results) {
    const Result& result = measured.result;
    if (!result.ok()) {
      throw could_not_measure("at {}, {}\nBoth ends must work; choose another.", end.label, result.failure);
    }
    if (!result.total(event)) throw bad_input("the benchmark's engine does not count {}; choose another event", event);
  }
  return results;
}

std::optional<Count> count_in(const Result& result, const std::string& case_name, const std::string& event) {
  return case_name.empty() ? result.total(event) : result.of_case(case_name).total(event);
}

/// Chooses the benchmark or the case that moved most for its size, and fills in its change from one end to the other.
Bisection measure_ends(Measurer& measurer, const Revision& good, const Revision& bad, const BisectOptions& options) {
  const std::vector<KeyedResult> before = results_at_end(measurer, good, options.event);
  const std::vector<KeyedResult> after = results_at_end(measurer, bad, options.event);
  std::vector<Bisection> candidates;
  for (size_t index = 0; index < before.size(); ++index) {
    const Benchmark& benchmark = measurer.config().benchmarks[index];
    const auto consider = [&](const std::string& name) {
      const std::optional<Count> from = count_in(before[index].result, name, options.event);
      const std::optional<Count> to = count_in(after[index].result, name, options.event);
      if (from && to) candidates.push_back({benchmark.name, name, options.event, {*from, *to}});
    };
    if (benchmark.has_cases && !options.case_name) {
      std::ranges::for_each(after[index].result.cases | std::views::keys, consider);
    }
    // A suite's total moves with every benchmark that is added.
    if (options.case_name || benchmark.run.settings.harness == protocol::Harness::none)
      consider(options.case_name.value_or(""));
  }
  if (candidates.empty() && !options.case_name)
    throw bad_input("the two ends have no benchmark in common; choose nearer ones");
  if (candidates.empty()) {
    throw bad_input("no case called {} counts {} at both ends; `whittle report --by case` lists those of a run",
                    *options.case_name, options.event);
  }
  return *std::ranges::max_element(candidates, {}, [](const Bisection& each) {
    return std::abs(static_cast<double>(each.whole.delta())) / (static_cast<double>(each.whole.before) + 1);
  });
}

/// Searches by the counts as they are. If the step that this finds is mostly noise, searches again without noise.
/// Nothing where no change is left then.
std::optional<SearchResult> find_step(Measurer& measurer, const GitGraph& graph, const std::vector<Commit>& line,
                                      Reuse reuse, Bisection& bisection) {
  const auto count_at = [&](const std::string& commit) {
    const Result result = measurer.results(Revision::of_commit(commit), reuse).front().result;
    return count_in(result, bisection.case_name, bisection.event);
  };
  const auto steady = [&](const std::string& from, const std::string& to, Count observed, Count threshold) {
    return steady_change(measurer, {from, to}, {bisection.case_name}, bisection.event, observed, threshold,
                         bisection.warnings);
  };
  SearchResult plain = search_for_culprit(graph, {line, bisection.whole}, count_at);
  bisection.probes = plain.probes;
  const Count observed = plain.step.change.delta();
  const Count half = std::abs(observed) / 2;
  const SteadyChange step = steady(plain.step.commits.front().id, plain.step.commits.back().id, observed, half);
  if ((observed > 0 ? step.amount : -step.amount) > half) return plain;
  bisection.noisy_step = {plain.step.commits.back(), observed, step.noise};

  const Count start = bisection.whole.before;
  const Count least_change = Limit::percent(0.01).allowance(start);
  const Count whole = steady(line.front().id, line.back().id, bisection.whole.delta(), least_change).amount;
  if (std::abs(whole) <= least_change) return std::nullopt;
  SearchResult found =
      search_for_culprit(graph, {line, {start, start + whole}}, [&](const std::string& commit) -> std::optional<Count> {
        const std::optional<Count> count = count_at(commit);
        if (!count) return std::nullopt;
        return start + steady(line.front().id, commit, *count - start, std::abs(whole) / 2).amount;
      });
  bisection.probes += found.probes;
  return found;
}

}  // namespace

Bisection bisect(Config config, const BisectOptions& options, const ActivityObserver& observer) {
  Measurer of_all_benchmarks(config, observer);
  const Repository& repository = of_all_benchmarks.repository();
  const GitGraph graph(repository);
  const Revision good = named_revision(repository, options.good);
  const Revision bad = named_revision(repository, options.bad);
  const std::vector<Commit> line = line_of_descent(graph, good.commit, bad.commit);
  if (line.empty()) {
    throw bad_input("{} is not an ancestor of {}; {}", options.good, options.bad,
                    repository.is_shallow() ? Repository::shallow_advice
                                            : "name the older one first, or start from their `git merge-base`");
  }
  Bisection bisection = measure_ends(of_all_benchmarks, good, bad, options);
  bisection.commits = line.size() - 1;
  if (bisection.whole.delta() == 0) return bisection;

  config.select({bisection.benchmark});
  Measurer measurer(std::move(config), observer);
  const std::optional<SearchResult> found = find_step(measurer, graph, line, options.reuse, bisection);
  if (!found) return bisection;
  const std::vector<Commit>& step = found->step.commits;
  bisection.culprits.assign(step.begin() + 1, step.end());
  bisection.commits = found->commits;
  const Revision before = Revision::of_commit(step.front().id);
  const Revision after = Revision::of_commit(step.back().id);
  bisection.comparison = compare_revisions(measurer, before, after, options.event);
  std::ranges::move(bisection.comparison->warnings, std::back_inserter(bisection.warnings));
  BenchmarkComparison& compared = bisection.comparison->benchmarks.front();
  if (!compared.failure.empty()) throw could_not_measure("{}", compared.failure);
  if (!bisection.case_name.empty()) compared.narrow_to_case(bisection.case_name);
  const Reruns reruns({{{&measurer, before}, {&measurer, after}}});
  compared.explanation =
      Explainer(&reruns, measurer.config().benchmarks.front(), {&compared.old_profile, &compared.new_profile},
                bisection.warnings, bisection.case_name)
          .by_own_lines(compared.diff);
  const Count iterations = bisection.case_name.empty() ? 1 : iterations_of(compared.new_profile);
  compared.diff = per_iteration(std::move(compared.diff), iterations);
  if (compared.explanation) compared.explanation = per_iteration(std::move(*compared.explanation), iterations);
  return bisection;
}

}  // namespace whittle
