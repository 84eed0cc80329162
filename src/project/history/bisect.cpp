// Counts are exact, so there is no threshold between good and bad: of the two halves, the search enters the one that
// moved further in the direction of the whole change.

#include "project/history/bisect.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <set>

#include "base/error.h"

namespace whittle {
namespace {

/// `from`, then a line of descent to `to` that follows first parents where it can. Empty if there is none.
std::vector<Commit> line_of_descent(const Repository& repository, const std::string& from, const std::string& to) {
  std::map<std::string, Commit> between;
  const std::string range = from + ".." + to;
  for (Commit& commit : repository.log({"--ancestry-path", range})) between[commit.id] = std::move(commit);
  if (between.empty()) return {};
  between[from] = {from};
  std::vector<Commit> line{between.at(to)};
  while (line.back().id != from) {
    const auto& parents = line.back().parents;
    line.push_back(between.at(*std::ranges::find_if(parents, [&](const auto& id) { return between.contains(id); })));
  }
  std::ranges::reverse(line);
  return line;
}

/// The position between `low` and `high` that is nearest their middle and not known to be broken.
std::optional<size_t> next_probe(size_t low, size_t high, const std::set<size_t>& broken) {
  const size_t middle = (low + high) / 2;
  for (size_t distance = 0; middle + distance < high; ++distance) {
    if (distance < middle - low && !broken.contains(middle - distance)) return middle - distance;
    if (middle + distance > low && !broken.contains(middle + distance)) return middle + distance;
  }
  return std::nullopt;
}

/// A stretch of history with both ends measured.
struct Stretch {
  std::vector<Commit> line;
  Change change;
};

class Search {
 public:
  Search(Measurer& measurer, const BisectOptions& options, Count whole_delta)
      : measurer_(measurer), options_(options), direction_(whole_delta < 0 ? -1 : 1) {}

  /// Leaves nothing but broken commits between the ends.
  Stretch narrow(Stretch stretch) {
    size_t low = 0;
    size_t high = stretch.line.size() - 1;
    std::set<size_t> broken;
    while (const auto probe = next_probe(low, high, broken)) {
      const std::optional<Count> count = count_at(stretch.line[*probe].id);
      if (!count) {
        broken.insert(*probe);
      } else if (advance({stretch.change.before, *count}) >= advance({*count, stretch.change.after})) {
        high = *probe;
        stretch.change.after = *count;
      } else {
        low = *probe;
        stretch.change.before = *count;
      }
    }
    return {
        {stretch.line.begin() + static_cast<ptrdiff_t>(low), stretch.line.begin() + static_cast<ptrdiff_t>(high) + 1},
        stretch.change};
  }

  /// Where `step` is a merge and the merged branch shows at least half of its change: that branch.
  std::optional<Stretch> merged_branch(const Stretch& step) {
    if (step.line.size() != 2) return std::nullopt;
    const Repository& repository = measurer_.repository();
    for (const std::string& tip : step.line.back().parents) {
      if (tip == step.line.front().id) continue;
      const auto fork = git_answer(repository.top(), {"merge-base", step.line.front().id, tip});
      const auto before = fork ? count_at(*fork) : std::nullopt;
      const auto after = before ? count_at(tip) : std::nullopt;
      if (after && 2 * advance({*before, *after}) >= advance(step.change)) {
        return Stretch{line_of_descent(repository, *fork, tip), {*before, *after}};
      }
    }
    return std::nullopt;
  }

  [[nodiscard]] size_t probes() const { return probed_.size(); }

 private:
  [[nodiscard]] Count advance(const Change& change) const { return direction_ * change.delta(); }

  std::optional<Count> count_at(const std::string& commit) {
    probed_.insert(commit);
    return measurer_.outcomes(Revision::of_commit(commit), options_.reuse).front().result.total(options_.event);
  }

  Measurer& measurer_;
  const BisectOptions& options_;
  Count direction_;
  std::set<std::string> probed_;
};

/// Chooses the benchmark, and fills in its change from one end to the other.
Bisection measure_ends(Measurer& measurer, const Revision& good, const Revision& bad, const std::string& event) {
  const auto counts_at = [&](const Revision& end) {
    std::vector<Count> counts;
    for (const Outcome& outcome : measurer.outcomes(end, Reuse::successes)) {
      const Result& result = outcome.result;
      if (!result.ok())
        throw could_not_measure("at {}, {}\nBoth ends must work; choose another.", end.label, result.failure);
      if (!result.total(event))
        throw bad_input("the benchmark's engine does not count {}; choose another event", event);
      counts.push_back(*result.total(event));
    }
    return counts;
  };
  const std::vector<Count> before = counts_at(good);
  const std::vector<Count> after = counts_at(bad);
  const auto movement = [&](size_t index) {
    return std::abs(static_cast<double>(after[index] - before[index])) / static_cast<double>(before[index] + 1);
  };
  size_t chosen = 0;
  for (size_t index = 1; index < before.size(); ++index) chosen = movement(index) > movement(chosen) ? index : chosen;
  return {measurer.config().benchmarks[chosen].name, event, {before[chosen], after[chosen]}};
}

}  // namespace

Bisection bisect(Config config, const BisectOptions& options, const Measurer::Observer& observer) {
  Measurer of_all(config, observer);
  const Repository& repository = of_all.repository();
  const Revision good = named_revision(repository, options.good);
  const Revision bad = named_revision(repository, options.bad);
  const std::vector<Commit> line = line_of_descent(repository, good.commit, bad.commit);
  if (line.empty()) {
    throw bad_input("{} is not an ancestor of {}; {}", options.good, options.bad,
                    repository.is_shallow() ? Repository::shallow_advice
                                            : "name the older one first, or start from their `git merge-base`");
  }
  Bisection bisection = measure_ends(of_all, good, bad, options.event);
  bisection.commits = line.size() - 1;
  if (bisection.whole.delta() == 0) return bisection;

  config.select({bisection.benchmark});
  Measurer measurer(std::move(config), observer);
  Search search(measurer, options, bisection.whole.delta());
  Stretch step = search.narrow({line, bisection.whole});
  while (auto branch = search.merged_branch(step)) {
    bisection.commits += branch->line.size() - 1;
    step = search.narrow(std::move(*branch));
  }
  bisection.culprits.assign(step.line.begin() + 1, step.line.end());
  bisection.probes = search.probes();
  bisection.comparison = compare_revisions(measurer, Revision::of_commit(step.line.front().id),
                                           Revision::of_commit(step.line.back().id), options.event);
  return bisection;
}

}  // namespace whittle
