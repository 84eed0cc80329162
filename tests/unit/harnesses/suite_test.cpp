#include "engine/harnesses/suite.h"

#include <fnmatch.h>
#include <gmock/gmock.h>

#include <random>
#include <set>

#include "base/glob.h"

namespace whittle::harnesses {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;
using News = Suite::News;
using enum News::Kind;

Suite new_suite(const std::string& only_case = "") {
  static std::set<std::string, std::less<>> claimed;
  claimed.clear();
  return {10, only_case, [](std::string_view name) { return claimed.emplace(name).second; }};
}

void run_pass(Suite& suite, uint64_t asked = 500) {
  suite.begin_pass();
  suite.end_pass(suite.iterations_for(asked));
}

TEST(Suite, OnlyTheSecondPassIsCounted) {
  Suite suite = new_suite();
  suite.select("sum");
  EXPECT_EQ(suite.iterations_for(500), 1);
  run_pass(suite);
  run_pass(suite);
  EXPECT_EQ(suite.iterations_for(500), 500);
  run_pass(suite);
  EXPECT_THAT(suite.take_news(), ElementsAre(News{begun, "sum"}, News{counted, "sum", "", 10}));
}

TEST(Suite, PassesWithNoBenchmarkAreSurplus) {
  Suite suite = new_suite();
  run_pass(suite);
  run_pass(suite);
  suite.skip("it failed");
  EXPECT_THAT(suite.take_news(), IsEmpty());
}

TEST(Suite, ASkipDropsWhatWasCounted) {
  Suite suite = new_suite();
  suite.select("sum");
  run_pass(suite);
  suite.begin_pass();
  suite.skip("it failed");
  run_pass(suite);
  EXPECT_THAT(suite.take_news(), ElementsAre(News{begun, "sum"}, News{discarded}, News{skipped, "sum", "it failed"}));
}

TEST(Suite, OtherCasesKeepTheirIterationsButAreNotCounted) {
  Suite suite = new_suite("sort");
  suite.select("sum");
  run_pass(suite);
  suite.begin_pass();
  EXPECT_EQ(suite.iterations_for(500), 10);
  EXPECT_FALSE(suite.is_counting());
  suite.end_pass(10);
  EXPECT_THAT(suite.take_news(), IsEmpty());
}

TEST(Suite, InAnyOrderAndWithHooksRepeatedEachBenchmarkIsOneCase) {
  constexpr std::array names{"a", "a", "a #2", "a", "b", "a #3", ""};
  for (unsigned seed = 0; seed < 200; ++seed) {
    std::mt19937 random(seed);
    std::vector<size_t> passes;
    for (size_t each = 0; each < names.size(); ++each) passes.insert(passes.end(), 2 + (random() % 3), each);
    std::ranges::shuffle(passes, random);
    const auto once_or_twice = [&](auto step) {
      for (auto times = 1 + (random() % 2); times != 0; --times) step();
    };
    Suite suite = new_suite();
    for (const size_t each : passes) {
      once_or_twice([&] { suite.select(names.at(each), each + 1); });
      once_or_twice([&] { suite.begin_pass(); });
      once_or_twice([&] { suite.end_pass(10); });
    }
    std::map<News::Kind, std::multiset<std::string>> by_kind;
    for (const News& news : suite.take_news()) by_kind[news.kind].insert(news.name);
    EXPECT_EQ(by_kind[begun], by_kind[counted]);
    EXPECT_EQ(by_kind[counted].size(), names.size());
    EXPECT_EQ(std::set(by_kind[counted].begin(), by_kind[counted].end()).size(), names.size());
  }
}

TEST(Glob, AgreesWithTheCLibraryWhereThereAreNoBrackets) {
  for (unsigned seed = 0; seed < 20'000; ++seed) {
    std::minstd_rand random(seed + 1);
    const auto word_of = [&](std::string_view letters) {
      std::string word(random() % 7, ' ');
      for (char& letter : word) letter = letters[random() % letters.size()];
      return word;
    };
    const std::string pattern = word_of("ab*?");
    const std::string text = word_of("ab*");
    ASSERT_EQ(matches_glob(pattern, text), fnmatch(pattern.c_str(), text.c_str(), 0) == 0) << pattern << ' ' << text;
  }
  EXPECT_TRUE(matches_glob("operator[]*", "operator[](int)"));
}

}  // namespace
}  // namespace whittle::harnesses
