#include "project/history/culprit_search.h"

#include <gmock/gmock.h>
#include <rapidcheck.h>

#include <bit>
#include <cmath>
#include <set>

namespace whittle {
namespace {

using testing::ElementsAre;
using Counts = std::vector<std::optional<Count>>;

constexpr std::nullopt_t broken = std::nullopt;

/// Commits are numbered in the order in which they are added, and their names are those numbers.
class MadeUpHistory : public CommitGraph {
 public:
  explicit MadeUpHistory(const Counts& line) {
    for (const std::optional<Count>& count : line)
      add(count, commits_.empty() ? std::vector<size_t>() : std::vector{commits_.size() - 1});
  }

  size_t add(std::optional<Count> count, const std::vector<size_t>& parents) {
    const size_t number = commits_.size();
    Commit commit{.id = std::to_string(number)};
    std::set<size_t> ancestors{number};
    for (const size_t parent : parents) {
      commit.parents.push_back(std::to_string(parent));
      ancestors.insert(ancestors_[parent].begin(), ancestors_[parent].end());
    }
    commits_.push_back(commit);
    ancestors_.push_back(ancestors);
    counts_.push_back(count);
    return number;
  }

  [[nodiscard]] std::vector<Commit> commits_between(const std::string& from, const std::string& to) const override {
    std::vector<Commit> between;
    for (const size_t number : ancestors_[std::stoul(to)]) {
      if (commits_[number].id != from && ancestors_[number].contains(std::stoul(from)))
        between.push_back(commits_[number]);
    }
    return between;
  }

  [[nodiscard]] std::optional<std::string> merge_base(const std::string& one, const std::string& other) const override {
    std::optional<std::string> newest;
    for (const size_t number : ancestors_[std::stoul(one)]) {
      if (ancestors_[std::stoul(other)].contains(number)) newest = commits_[number].id;
    }
    return newest;
  }

  /// From the first commit to the last.
  [[nodiscard]] SearchResult search() const {
    const MeasuredRange whole{line_of_descent(*this, "0", commits_.back().id), {*counts_.front(), *counts_.back()}};
    return search_for_culprit(*this, whole, [&](const std::string& commit) { return counts_[std::stoul(commit)]; });
  }

 private:
  std::vector<Commit> commits_;
  std::vector<std::set<size_t>> ancestors_;  ///< Each commit counts among its own.
  Counts counts_;
};

std::vector<size_t> numbers_of(const std::vector<Commit>& commits) {
  std::vector<size_t> numbers;
  numbers.reserve(commits.size());
  for (const Commit& commit : commits) numbers.push_back(std::stoul(commit.id));
  return numbers;
}

/// What measuring every commit shows: the change from each working commit to the next, by their positions.
std::map<std::pair<size_t, size_t>, Count> steps_by_brute_force(const Counts& counts) {
  std::map<std::pair<size_t, size_t>, Count> steps;
  size_t last_working = 0;
  for (size_t position = 1; position < counts.size(); ++position) {
    if (!counts[position]) continue;
    steps[{last_working, position}] = *counts[position] - *counts[last_working];
    last_working = position;
  }
  return steps;
}

std::pair<size_t, size_t> ends_of(const SearchResult& found) {
  const std::vector<size_t> numbers = numbers_of(found.step.commits);
  return {numbers.front(), numbers.back()};
}

/// A history that wanders up and down by at most `noise` a commit, and once by `jump` too. Some commits are broken.
Counts any_history(Count noise, Count jump, bool with_broken) {
  const size_t length = *rc::gen::inRange<size_t>(2, 70);
  const size_t culprit = *rc::gen::resize(100, rc::gen::inRange<size_t>(1, length));
  const int broken_in_ten = with_broken ? *rc::gen::resize(100, rc::gen::inRange(0, 10)) : 0;
  Count count = 1'000'000;
  Counts counts{count};
  for (size_t position = 1; position < length; ++position) {
    count += *rc::gen::resize(100, rc::gen::inRange(-noise, noise + 1)) + (position == culprit ? jump : 0);
    const bool is_broken = position + 1 < length && *rc::gen::resize(100, rc::gen::inRange(0, 10)) < broken_in_ten;
    counts.push_back(is_broken ? broken : std::optional(count));
  }
  return counts;
}

TEST(CulpritSearch, FindsAStepThatOutweighsAllOthers) {
  EXPECT_TRUE(rc::check([] {
    const Counts counts =
        any_history(*rc::gen::element<Count>(0, 100), *rc::gen::element<Count>(-20'000, 20'000), true);
    const auto steps = steps_by_brute_force(counts);
    const auto largest = std::ranges::max_element(steps, {}, [](const auto& step) { return std::abs(step.second); });
    const SearchResult found = MadeUpHistory(counts).search();
    RC_ASSERT(ends_of(found) == largest->first);
    RC_ASSERT(found.step.change.delta() == largest->second);
  }));
}

TEST(CulpritSearch, InAnyHistoryEndsAtARealStepInTheRightDirection) {
  EXPECT_TRUE(rc::check([] {
    const Counts counts = any_history(1000, 0, true);
    const Count whole = *counts.back() - *counts.front();
    RC_PRE(whole != 0);
    const SearchResult found = MadeUpHistory(counts).search();
    const auto steps = steps_by_brute_force(counts);
    RC_ASSERT(steps.contains(ends_of(found)));
    const Count step = steps.at(ends_of(found));
    RC_ASSERT(found.step.change.delta() == step && step * whole > 0);
    RC_ASSERT(std::ldexp(std::abs(step), static_cast<int>(found.probes)) >=
              std::abs(whole));  // A probe keeps at least half.
  }));
}

TEST(CulpritSearch, HalvesTheRangeWithEachProbe) {
  EXPECT_TRUE(rc::check([] {
    const Counts counts = any_history(0, 1, false);
    const SearchResult found = MadeUpHistory(counts).search();
    RC_ASSERT(found.commits == counts.size() - 1);
    RC_ASSERT(found.probes <= static_cast<size_t>(std::bit_width(found.commits - 1)));
  }));
}

TEST(CulpritSearch, GivesTheWholeRangeWhenAllInsideIsBroken) {
  EXPECT_THAT(numbers_of(MadeUpHistory({1, broken, broken, broken, 2}).search().step.commits),
              ElementsAre(0, 1, 2, 3, 4));
}

/// Commits 0 and 1 are on the main line, and 2 to 4 on a branch from 0, which commit 5 merges.
std::vector<size_t> step_in_merge(const Counts& branch, Count merged) {
  MadeUpHistory history({0, 0});
  size_t tip = 0;
  for (const std::optional<Count>& count : branch) tip = history.add(count, {tip});
  history.add(merged, {1, tip});
  return numbers_of(history.search().step.commits);
}

TEST(CulpritSearch, EntersAMergedBranchThatShowsHalfOfTheChange) {
  EXPECT_THAT(step_in_merge({0, 50, 50}, 100), ElementsAre(2, 3));
  EXPECT_THAT(step_in_merge({0, 49, 49}, 100), ElementsAre(1, 5));
  EXPECT_THAT(step_in_merge({0, 100, broken}, 100), ElementsAre(1, 5));
  EXPECT_THAT(step_in_merge({0, 0, INT64_MAX}, INT64_MAX), ElementsAre(3, 4));
}

TEST(LineOfDescent, PrefersFirstParentsAndNeedsAnAncestor) {
  MadeUpHistory history({0, 0});
  const size_t side = history.add(0, {0});
  history.add(0, {1, side});
  EXPECT_THAT(numbers_of(line_of_descent(history, "0", "3")), ElementsAre(0, 1, 3));
  EXPECT_THAT(numbers_of(line_of_descent(history, "2", "3")), ElementsAre(2, 3));
  EXPECT_THAT(line_of_descent(history, "1", "2"), testing::IsEmpty());
}

}  // namespace
}  // namespace whittle
