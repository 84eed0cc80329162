#include "project/history/bisect.h"

#include <algorithm>
#include <cmath>

#include "base/error.h"
#include "project/history/culprit_search.h"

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

/// One for each benchmark.
std::vector<Count> counts_at_end(Measurer& measurer, const Revision& end, const std::string& event) {
  std::vector<Count> counts;
  for (const KeyedResult& measured : measurer.results(end, Reuse::successes)) {
    const Result& result = measured.result;
    if (!result.ok()) {
      throw could_not_measure("at {}, {}\nBoth ends must work; choose another.", end.label, result.failure);
    }
    const std::optional<Count> count = result.total(event);
    if (!count) throw bad_input("the benchmark's engine does not count {}; choose another event", event);
    counts.push_back(*count);
  }
  return counts;
}

/// Chooses the benchmark that moved most for its size, and fills in its change from one end to the other.
Bisection measure_ends(Measurer& measurer, const Revision& good, const Revision& bad, const std::string& event) {
  const std::vector<Count> before = counts_at_end(measurer, good, event);
  const std::vector<Count> after = counts_at_end(measurer, bad, event);
  const auto movement = [&](size_t index) {
    return std::abs(static_cast<double>(after[index] - before[index])) / (static_cast<double>(before[index]) + 1);
  };
  size_t chosen = 0;
  for (size_t index = 1; index < before.size(); ++index) {
    if (movement(index) > movement(chosen)) chosen = index;
  }
  return {measurer.config().benchmarks[chosen].name, event, {before[chosen], after[chosen]}};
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
  Bisection bisection = measure_ends(of_all_benchmarks, good, bad, options.event);
  bisection.commits = line.size() - 1;
  if (bisection.whole.delta() == 0) return bisection;

  config.select({bisection.benchmark});
  Measurer measurer(std::move(config), observer);
  const SearchResult found = search_for_culprit(graph, {line, bisection.whole}, [&](const std::string& commit) {
    return measurer.results(Revision::of_commit(commit), options.reuse).front().result.total(options.event);
  });
  const std::vector<Commit>& step = found.step.commits;
  bisection.culprits.assign(step.begin() + 1, step.end());
  bisection.commits = found.commits;
  bisection.probes = found.probes;
  bisection.comparison = compare_revisions(measurer, Revision::of_commit(step.front().id),
                                           Revision::of_commit(step.back().id), options.event);
  explain(*bisection.comparison, measurer, 0, bisection.comparison->benchmarks.front().diff);
  return bisection;
}

}  // namespace whittle
