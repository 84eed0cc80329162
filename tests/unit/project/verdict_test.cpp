#include "project/gate/verdict.h"

#include <gmock/gmock.h>
#include <rapidcheck.h>

#include "base/error.h"

namespace whittle {
namespace {

using enum Verdict;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using Texts = std::vector<std::string>;

/// Each trailer is in a commit that is named for its position.
std::vector<Acceptance> acceptances_of(const Texts& values, Texts& warnings) {
  std::vector<Trailer> trailers;
  for (const std::string& value : values) trailers.push_back({std::to_string(trailers.size()), value});
  return parse_acceptances(trailers, {"parse", "parse all", "print"}, warnings);
}

struct Side {
  Count instructions = 1000;
  Count repeats = 0;
  Count calls = 0;
  Count bytes = 0;

  [[nodiscard]] Result result() const {
    return {.events = {"Ir", "Rep", "Sys"}, .totals = {instructions, repeats, calls}, .size = LoadedSizes{bytes, 0, 0}};
  }
};

std::vector<Judgement> judge(const Benchmark& benchmark, const Side& before, const Side& after,
                             const Texts& trailers = {}) {
  Texts warnings;
  const std::vector<Acceptance> acceptances = acceptances_of(trailers, warnings);
  EXPECT_THAT(warnings, IsEmpty());
  return judge_budgets(benchmark, before.result(), after.result(), {"Ir", {before.instructions, after.instructions}},
                       acceptances);
}

std::vector<Verdict> verdicts(const std::vector<Judgement>& judgements) {
  std::vector<Verdict> all;
  all.reserve(judgements.size());
  for (const Judgement& judgement : judgements) all.push_back(judgement.verdict);
  return all;
}

Verdict verdict_on(Count before, Count after, const std::string& budget, const Texts& trailers = {}) {
  return judge({.name = "parse", .max_increase = Limit::parse(budget).value()}, {before}, {after}, trailers)
      .front()
      .verdict;
}

/// A budget on each kind of quantity, which allows no rise. The judgements are of Ir, Ir + Rep, Sys and size.
Benchmark strict() {
  const Limit none = Limit::amount(0);
  return {.name = "parse", .max_increase = none, .max_size_increase = none, .event_budgets = {{"Sys", none}}};
}

/// As likely to have any one number of bits as another.
Count any_count(int most_bits = 63) {
  const int bits = *rc::gen::resize(100, rc::gen::inRange(0, most_bits + 1));
  return static_cast<Count>(*rc::gen::resize(100, rc::gen::arbitrary<uint64_t>()) >> 1 >> (63 - bits));
}

TEST(Verdict, ARiseOfExactlyTheBudgetPasses) {
  EXPECT_EQ(verdict_on(1000, 1001, "0.1%"), pass);
  EXPECT_EQ(verdict_on(1000, 1002, "0.1%"), fail);
  EXPECT_EQ(verdict_on(999, 1000, "0.1%"), fail);
  EXPECT_EQ(verdict_on(0, 0, "0"), pass);
  EXPECT_EQ(verdict_on(0, 1, "1000%"), fail);
  EXPECT_EQ(verdict_on(9'000'000'000'000'000'000, 9'009'000'000'000'000'000, "0.1%"), pass);
  EXPECT_EQ(verdict_on(9'000'000'000'000'000'000, 9'009'000'000'000'000'001, "0.1%"), fail);
}

TEST(Verdict, TrailersAddUpOnTopOfTheBudget) {
  const Texts trailers{"parse 2%", "print 50%", "all 20 (why)"};
  EXPECT_EQ(verdict_on(1000, 1010, "1%", trailers), pass);
  EXPECT_EQ(verdict_on(1000, 1050, "1%", trailers), accepted);
  EXPECT_EQ(verdict_on(1000, 1051, "1%", trailers), fail);
  const Benchmark benchmark{.name = "parse", .max_increase = Limit::percent(1)};
  EXPECT_EQ(judge(benchmark, {1000}, {1030}, trailers).front().accepted_by, "0");
  EXPECT_EQ(judge(benchmark, {1000}, {1031}, trailers).front().accepted_by, "2");
}

TEST(Verdict, SeedsAreJudgedInPairs) {
  const auto judged = [](const Costs& after, const Texts& trailers = {}) {
    const auto result_of = [](const Costs& counts) {
      Result result{.events = {"Ir"}, .totals = {counts[1]}};
      for (const Count count : counts) result.totals_by_seed.push_back({count});
      return result;
    };
    Texts warnings;
    return judge_budgets({.name = "parse", .max_increase = Limit::percent(1)}, result_of({1000, 2000, 3000}),
                         result_of(after), {"Ir", {2000, after[1]}}, acceptances_of(trailers, warnings));
  };
  EXPECT_THAT(verdicts(judged({1010, 2020, 3030})), ElementsAre(pass));
  EXPECT_THAT(verdicts(judged({1011, 2020, 3030})), ElementsAre(unsteady));
  EXPECT_THAT(verdicts(judged({1011, 2021, 3030})), ElementsAre(unsteady));
  EXPECT_THAT(verdicts(judged({1011, 2021, 3031})), ElementsAre(fail));
  EXPECT_THAT(verdicts(judged({1000, 2021, 3031}, {"parse 1"})), ElementsAre(accepted));
  EXPECT_THAT(verdicts(judged({1011, 2021, 3032}, {"parse 1"})), ElementsAre(unsteady));
  EXPECT_THAT(accepting_trailers("parse", judged({1055, 2021, 3031})), ElementsAre("parse Ir 5.6%"));
}

TEST(Verdict, NothingOverflowsAtTheEndsOfTheRange) {
  const std::string most = std::to_string(INT64_MAX);
  EXPECT_EQ(verdict_on(INT64_MAX, 0, most), pass);
  EXPECT_EQ(verdict_on(0, INT64_MAX, most), pass);
  EXPECT_EQ(verdict_on(0, INT64_MAX, "1", {"parse 1", "parse " + most, "parse " + most}), accepted);
  EXPECT_EQ(verdict_on(INT64_MAX / 2, INT64_MAX, "100000000%"), pass);
  EXPECT_THAT(verdicts(judge(strict(), {1000, 0}, {1000, INT64_MAX})), ElementsAre(pass, fail, pass, pass));
}

TEST(Verdict, AgreesWithWideArithmeticAroundEveryBoundary) {
  EXPECT_TRUE(rc::check([] {
    const Count before = any_count();
    const auto any_limit = [&]() -> std::pair<std::string, __int128> {
      if (*rc::gen::arbitrary<bool>()) {
        const Count amount = any_count();
        return {std::to_string(amount), amount};
      }
      const Count hundredths = any_count(24);
      return {fmt::format("{}.{:02}%", hundredths / 100, hundredths % 100), __int128{before} * hundredths / 10'000};
    };
    const auto [budget, passing] = any_limit();
    __int128 accepting = passing;
    Texts trailers;
    for (int left = *rc::gen::inRange(0, 4); left > 0; --left) {
      const auto [text, allowance] = any_limit();
      trailers.push_back("parse " + text);
      accepting += allowance;
    }
    for (const __int128 rise :
         {-__int128{before}, passing, passing + 1, accepting, accepting + 1, __int128{INT64_MAX} - before}) {
      if (before + rise > INT64_MAX) continue;
      const Verdict beyond_budget = rise <= accepting ? accepted : fail;
      const Verdict expected = rise <= passing ? pass : beyond_budget;
      RC_ASSERT(verdict_on(before, static_cast<Count>(before + rise), budget, trailers) == expected);
    }
  }));
}

TEST(Verdict, ATrailerCoversOnlyWhatItNames) {
  const auto with = [](const char* trailer) {
    return verdicts(judge(strict(), {1000, 0, 10, 10}, {1001, 1, 11, 11}, {trailer}));
  };
  EXPECT_THAT(with("parse"), ElementsAre(accepted, accepted, accepted, accepted));
  EXPECT_THAT(with("all (any reason)"), ElementsAre(accepted, accepted, accepted, accepted));
  EXPECT_THAT(with("parse 2"), ElementsAre(accepted, accepted, fail, fail));
  EXPECT_THAT(with("parse Ir 1"), ElementsAre(accepted, fail, fail, fail));
  EXPECT_THAT(with("parse\tSys"), ElementsAre(fail, fail, accepted, fail));
  EXPECT_THAT(with("parse size 10%"), ElementsAre(fail, fail, fail, accepted));
  EXPECT_THAT(with("parse all"), ElementsAre(fail, fail, fail, fail));  // That is another benchmark's name.
}

TEST(Verdict, ATrailerThatCannotBeReadAcceptsNothing) {
  Texts warnings;
  EXPECT_THAT(acceptances_of({"prase 1%", "parse because"}, warnings), IsEmpty());
  EXPECT_THAT(warnings, ElementsAre(HasSubstr("`Whittle-Accept: prase 1%` in 0 accepts nothing"),
                                    HasSubstr("`because` is no limit")));
}

TEST(Verdict, ABudgetOnWhatWasNotMeasuredNeverPasses) {
  const Result bare{.events = {"Ir"}, .totals = {1}};
  const Limit any = Limit::percent(100);
  EXPECT_THROW(judge_budgets({.event_budgets = {{"Sys", any}}}, bare, bare, {"Ir", {1, 1}}, {}), Error);
  EXPECT_THROW(judge_budgets({.max_size_increase = any}, bare, bare, {"Ir", {1, 1}}, {}), Error);
}

TEST(Verdict, TheSuggestedTrailersAcceptTheRise) {
  const auto suggested = [](const Side& before, const Side& after) {
    return accepting_trailers("parse", judge(strict(), before, after));
  };
  EXPECT_THAT(suggested({2'000'000}, {2'001'000}), ElementsAre("parse Ir 0.051%"));
  EXPECT_THAT(suggested({.calls = 0}, {.calls = 3}), ElementsAre("parse Sys 3"));
  EXPECT_THAT(suggested({.calls = 1}, {.calls = 2'000'001}), ElementsAre("parse Sys 2000000"));
  EXPECT_TRUE(rc::check([&] {
    const Side before{any_count(44), any_count(44), any_count(44), any_count(44)};
    const Side after{any_count(44), any_count(44), any_count(44), any_count(44)};
    const std::vector<Verdict> then = verdicts(judge(strict(), before, after, suggested(before, after)));
    RC_ASSERT(std::ranges::count(then, fail) == 0);
  }));
}

}  // namespace
}  // namespace whittle
