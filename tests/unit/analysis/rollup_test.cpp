#include "analysis/rollup/rollup.h"

#include <gmock/gmock.h>

#include "analysis/rollup/variation.h"
#include "support/random_profile.h"
#include "unit/profile/sample_profile.h"

namespace whittle {
namespace {

using testing::ElementsAre;
using testing::FieldsAre;
using testing::Pair;

std::vector<std::pair<std::string, Count>> rows_of(const Profile& profile, GroupBy by) {
  const Rollup rollup = roll_up(profile, {by});
  std::vector<std::pair<std::string, Count>> rows;
  rows.reserve(rollup.rows.size());
  for (const RollupRow& row : rollup.rows) rows.emplace_back(row.name, rollup.self[row.costs][0]);
  return rows;
}

TEST(Rollup, EveryGroupingIsSortedAndAddsUpToTheTotals) {
  RandomProfiles profiles(1);
  for (int round = 0; round < 200; ++round) {
    const Profile profile = profiles.next();
    for (uint8_t by = 0; by < static_cast<uint8_t>(GroupBy::syscall); ++by) {
      const Rollup rollup = roll_up(profile, {GroupBy{by}, 1});
      Costs sum(profile.events.size());
      for (const RollupRow& row : rollup.rows) add_costs(sum, rollup.self[row.costs]);
      ASSERT_EQ(sum, profile.totals()) << group_names.at(by);
      ASSERT_TRUE(std::ranges::is_sorted(rollup.rows, std::greater(),
                                         [&](const RollupRow& row) { return rollup.self[row.costs][1]; }));
    }
  }
}

TEST(Rollup, InlinedCodeGoesToItsFunctionOrItsSymbol) {
  const Profile profile = sample_profile();
  EXPECT_THAT(rows_of(profile, GroupBy::function),
              ElementsAre(Pair("step", 5'000'000'000), Pair("time", 2), Pair("main", 1)));
  EXPECT_THAT(rows_of(profile, GroupBy::symbol), ElementsAre(Pair("main", 5'000'000'001), Pair("time", 2)));
}

TEST(Rollup, ThreadsAddUpToTheirProcessAndRegionsLeaveARest) {
  Profile profile = sample_profile();
  profile.processes.push_back({"child", "child", 42, 0});
  profile.threads = {{"", 0, 1, {5'000'000'000, 0}}, {"worker", 0, 2, {2, 2}}, {"", 1, 1, {1, 0}}};
  EXPECT_THAT(rows_of(profile, GroupBy::process), ElementsAre(Pair("app", 5'000'000'002), Pair("child", 1)));
  EXPECT_THAT(rows_of(profile, GroupBy::thread),
              ElementsAre(Pair("app", 5'000'000'000), Pair("worker", 2), Pair("child", 1)));
  EXPECT_THAT(rows_of(profile, GroupBy::region),
              ElementsAre(Pair("outer/inner", 5'000'000'000), Pair("(outside regions)", 3)));
}

TEST(Variation, NamesFunctionsThatVariedEvenWhereTheTotalDidNot) {
  Profile profile = sample_profile();
  VariationTally tally;
  tally.add(profile);
  tally.add(profile);
  EXPECT_TRUE(tally.result().identical());

  profile.site_costs[0][0] += 4;
  profile.site_costs[1][0] -= 4;
  tally.add(profile);
  const Variation variation = tally.result();
  EXPECT_FALSE(variation.identical());
  EXPECT_EQ(variation.totals[0].width(), 0);
  EXPECT_THAT(variation.functions, ElementsAre(FieldsAre("main", "app", FieldsAre(1, 5)),
                                               FieldsAre("step", "app", FieldsAre(4'999'999'996, 5'000'000'000))));
}

}  // namespace
}  // namespace whittle
