#include "analysis/pairing/patience_diff.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <numeric>
#include <random>
#include <string_view>

namespace whittle {
namespace {

using Sequence = std::vector<uint64_t>;
using testing::ElementsAre;

/// As many as SQLite's amalgamation has lines. A method that took quadratic time would take minutes.
constexpr size_t many_items = 250'000;

std::vector<Hunk> letter_hunks(std::string_view before, std::string_view after) {
  return patience_diff(Sequence(before.begin(), before.end()), Sequence(after.begin(), after.end()));
}

/// How many items the diff keeps. Fails the test unless its hunks are well formed and turn `before` into `after`.
size_t kept_items(const Sequence& before, const Sequence& after) {
  Sequence patched;
  size_t copied = 0;
  size_t kept = before.size();
  bool is_first = true;
  for (const Hunk& hunk : patience_diff(before, after)) {
    const bool is_apart = is_first || hunk.old_start > copied;
    const bool fits = size_t{hunk.old_start} + hunk.old_count <= before.size() &&
                      size_t{hunk.new_start} + hunk.new_count <= after.size();
    if (!is_apart || !fits || hunk.old_count + hunk.new_count == 0) {
      ADD_FAILURE() << "a malformed hunk at " << hunk.old_start;
      return 0;
    }
    patched.insert(patched.end(), before.begin() + copied, before.begin() + hunk.old_start);
    EXPECT_EQ(patched.size(), hunk.new_start);
    patched.insert(patched.end(), after.begin() + hunk.new_start, after.begin() + hunk.new_start + hunk.new_count);
    copied = hunk.old_start + hunk.old_count;
    kept -= hunk.old_count;
    is_first = false;
  }
  patched.insert(patched.end(), before.begin() + copied, before.end());
  EXPECT_TRUE(patched == after);
  return kept;
}

/// The textbook's table, one row at a time.
size_t longest_common_subsequence(const Sequence& before, const Sequence& after) {
  std::vector<size_t> row(after.size() + 1);
  for (const uint64_t item : before) {
    const std::vector<size_t> above = row;
    for (size_t column = 0; column < after.size(); ++column) {
      row[column + 1] = item == after[column] ? above[column] + 1 : std::max(row[column], above[column + 1]);
    }
  }
  return row.back();
}

Sequence random_items(std::mt19937& random, size_t count, uint64_t kinds) {
  Sequence items(count);
  std::ranges::generate(items, [&] { return random() % kinds; });
  return items;
}

Sequence counting_from(uint64_t first, size_t count) {
  Sequence items(count);
  std::iota(items.begin(), items.end(), first);
  return items;
}

Sequence joined(std::initializer_list<Sequence> parts) {
  Sequence whole;
  for (const Sequence& part : parts) whole.insert(whole.end(), part.begin(), part.end());
  return whole;
}

}  // namespace

TEST(PatienceDiff, SimpleEdits) {
  EXPECT_THAT(letter_hunks("", ""), ElementsAre());
  EXPECT_THAT(letter_hunks("abc", "abc"), ElementsAre());
  EXPECT_THAT(letter_hunks("", "ab"), ElementsAre(Hunk{0, 0, 0, 2}));
  EXPECT_THAT(letter_hunks("ab", ""), ElementsAre(Hunk{0, 2, 0, 0}));
  EXPECT_THAT(letter_hunks("abcde", "aXYcd"), ElementsAre(Hunk{1, 1, 1, 2}, Hunk{4, 1, 5, 0}));
}

TEST(PatienceDiff, AUniqueItemOutweighsCommonOnes) {
  EXPECT_THAT(letter_hunks("f}}}", "}}}f"), ElementsAre(Hunk{0, 0, 0, 3}, Hunk{1, 3, 4, 0}));
}

TEST(PatienceDiff, AnItemCanBeUniqueBetweenTwoAnchors) {
  EXPECT_THAT(letter_hunks("f}}Afx", "}}fAfy"), ElementsAre(Hunk{0, 0, 0, 2}, Hunk{1, 2, 3, 0}, Hunk{5, 1, 5, 1}));
}

TEST(PatienceDiffProperties, TheHunksTurnOneSequenceIntoTheOther) {
  for (unsigned seed = 0; seed < 3000; ++seed) {
    std::mt19937 random(seed);
    const uint64_t kinds = 1 + (random() % 40);
    const Sequence before = random_items(random, random() % 40, kinds);
    const Sequence after = random_items(random, random() % 40, kinds);
    const size_t kept = kept_items(before, after);
    ASSERT_EQ(kept == 0, std::ranges::find_first_of(before, after) == before.end()) << seed;
    ASSERT_FALSE(HasFailure()) << seed;
  }
}

TEST(PatienceDiffProperties, WhereEveryItemIsUniqueTheScriptIsAShortestOne) {
  for (unsigned seed = 0; seed < 500; ++seed) {
    std::mt19937 random(seed);
    Sequence before = counting_from(random() % 10, random() % 40);
    Sequence after = counting_from(random() % 10, random() % 40);
    std::ranges::shuffle(before, random);
    std::ranges::shuffle(after, random);
    ASSERT_EQ(kept_items(before, after), longest_common_subsequence(before, after)) << seed;
  }
}

TEST(PatienceDiffProperties, WhereNoItemIsUniqueTheScriptIsAShortestOne) {
  for (unsigned seed = 0; seed < 1000; ++seed) {
    std::mt19937 random(seed);
    // The old side has each item twice, and ends that the new side lacks, so that nothing is trimmed from it.
    const Sequence half = random_items(random, random() % 20, 5);
    Sequence twice = joined({half, half});
    std::ranges::shuffle(twice, random);
    const Sequence before = joined({{100}, twice, {100}});
    const Sequence after = random_items(random, random() % 60, 7);
    ASSERT_EQ(kept_items(before, after), longest_common_subsequence(before, after)) << seed;
  }
}

TEST(PatienceDiffAtScale, NothingInCommon) {
  EXPECT_EQ(kept_items(counting_from(0, many_items), counting_from(many_items, many_items)), 0);
}

TEST(PatienceDiffAtScale, AllItemsEqual) {
  EXPECT_EQ(kept_items(joined({{1}, Sequence(many_items, 0), {2}}), Sequence(many_items / 2, 0)), many_items / 2);
}

TEST(PatienceDiffAtScale, Reversed) {
  const Sequence items = counting_from(0, many_items);
  EXPECT_EQ(kept_items(items, Sequence(items.rbegin(), items.rend())), 1);
}

TEST(PatienceDiffAtScale, MoreEditsThanOneSearchAllows) {
  std::mt19937 random(1);
  const Sequence before = random_items(random, many_items, 8);
  Sequence after;
  std::ranges::copy_if(before, std::back_inserter(after), [&](uint64_t) { return random() % 50 != 0; });
  EXPECT_GT(kept_items(before, after), after.size() * 999 / 1000);
}

TEST(PatienceDiffAtScale, EachAnchorMakesJustOneMoreItemUnique) {
  // Both sides are x 1 0 x 2 1 x 3 2 and so on, each with an x of its own. 0 is unique; once that is behind, 1 is.
  Sequence before;
  Sequence after;
  constexpr size_t levels = many_items / 6;
  for (uint64_t item = 0; item < levels; ++item) {
    before.insert(before.end(), {UINT64_MAX, item + 1, item});
    after.insert(after.end(), {UINT64_MAX - 1, item + 1, item});
  }
  EXPECT_EQ(kept_items(before, after), 2 * levels);
}

}  // namespace whittle
