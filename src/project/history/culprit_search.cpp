#include "project/history/culprit_search.h"

#include <algorithm>
#include <map>
#include <set>

namespace whittle {
namespace {

/// The position between `low` and `high` that is nearest their middle and not known to be broken.
std::optional<size_t> next_probe(size_t low, size_t high, const std::set<size_t>& broken) {
  const size_t middle = (low + high) / 2;
  for (size_t distance = 0; middle + distance < high; ++distance) {
    if (distance < middle - low && !broken.contains(middle - distance)) return middle - distance;
    if (middle + distance > low && !broken.contains(middle + distance)) return middle + distance;
  }
  return std::nullopt;
}

class Search {
 public:
  Search(const CommitGraph& graph, const CountAtCommit& count_at, const Change& whole)
      : graph_(graph), count_at_(count_at), direction_(whole.delta() < 0 ? -1 : 1) {}

  /// Leaves nothing but broken commits between the ends.
  MeasuredRange narrow(const MeasuredRange& range) {
    size_t low = 0;
    size_t high = range.commits.size() - 1;
    Change change = range.change;
    std::set<size_t> broken;
    while (const std::optional<size_t> position = next_probe(low, high, broken)) {
      const std::optional<Count> count = probe(range.commits[*position].id);
      if (!count) {
        broken.insert(*position);
      } else if (advance({change.before, *count}) >= advance({*count, change.after})) {
        high = *position;
        change.after = *count;
      } else {
        low = *position;
        change.before = *count;
      }
    }
    const auto first = range.commits.begin();
    return {{first + static_cast<ptrdiff_t>(low), first + static_cast<ptrdiff_t>(high) + 1}, change};
  }

  /// If `step` is a merge, the branch that it merged and that shows at least half of its change.
  std::optional<MeasuredRange> merged_branch(const MeasuredRange& step) {
    if (step.commits.size() != 2) return std::nullopt;
    const std::string& before_merge = step.commits.front().id;
    for (const std::string& tip : step.commits.back().parents) {
      if (tip == before_merge) continue;
      const std::optional<std::string> fork = graph_.merge_base(before_merge, tip);
      const std::optional<Count> at_fork = fork ? probe(*fork) : std::nullopt;
      const std::optional<Count> at_tip = at_fork ? probe(tip) : std::nullopt;
      if (!at_tip) continue;
      const Change in_branch{*at_fork, *at_tip};
      const Count share = advance(in_branch);
      const bool shows_half = share > 0 && share >= advance(step.change) - share;  // Twice the share could overflow.
      if (shows_half) return MeasuredRange{line_of_descent(graph_, *fork, tip), in_branch};
    }
    return std::nullopt;
  }

  [[nodiscard]] size_t probes() const { return probed_.size(); }

 private:
  /// How far `change` goes in the direction of the whole change.
  [[nodiscard]] Count advance(const Change& change) const { return direction_ * change.delta(); }

  std::optional<Count> probe(const std::string& commit) {
    probed_.insert(commit);
    return count_at_(commit);
  }

  const CommitGraph& graph_;
  const CountAtCommit& count_at_;
  Count direction_;
  std::set<std::string> probed_;
};

}  // namespace

std::vector<Commit> line_of_descent(const CommitGraph& graph, const std::string& from, const std::string& to) {
  std::map<std::string, Commit> between;
  for (const Commit& commit : graph.commits_between(from, to)) between.emplace(commit.id, commit);
  if (between.empty()) return {};
  between[from] = {.id = from};
  std::vector<Commit> line{between.at(to)};
  while (line.back().id != from) {
    const auto parent = std::ranges::find_if(line.back().parents, [&](const auto& id) { return between.contains(id); });
    line.push_back(between.at(*parent));
  }
  std::ranges::reverse(line);
  return line;
}

SearchResult search_for_culprit(const CommitGraph& graph, const MeasuredRange& whole, const CountAtCommit& count_at) {
  Search search(graph, count_at, whole.change);
  SearchResult result{.step = search.narrow(whole), .commits = whole.commits.size() - 1};
  while (const std::optional<MeasuredRange> branch = search.merged_branch(result.step)) {
    result.commits += branch->commits.size() - 1;
    result.step = search.narrow(*branch);
  }
  result.probes = search.probes();
  return result;
}

}  // namespace whittle
