#include "engine/runtime/counting/recount_debt.h"

#include <gtest/gtest.h>

namespace whittle::engine {
namespace {

constexpr int64_t counters = 50'000;
constexpr int never = 1'000'000;

/// How many recounts it takes until a running total is due.
int recounts_until_due(RecountDebt& debt, int64_t instructions_between) {
  int recounts = 0;
  for (; recounts < never && !debt.is_due(counters); ++recounts) {
    debt.pay_with(instructions_between);
    debt.add(counters);
  }
  return recounts;
}

TEST(RecountDebt, ABurstOfHundredsOfReadsStartsARunningTotal) {
  RecountDebt debt;
  const int recounts = recounts_until_due(debt, 20);
  EXPECT_GT(recounts, 100);
  EXPECT_LT(recounts, 1000);
}

TEST(RecountDebt, ReadsWithMuchWorkBetweenThemNeverDo) {
  RecountDebt debt;
  EXPECT_EQ(recounts_until_due(debt, 10'000'000), never);
}

TEST(RecountDebt, EarlierWorkEarnsNoCredit) {
  RecountDebt fresh;
  RecountDebt old;
  old.pay_with(1'000'000'000'000);
  EXPECT_EQ(recounts_until_due(old, 20), recounts_until_due(fresh, 20));
}

TEST(RecountDebt, TheNextTryIsFurtherOff) {
  RecountDebt debt;
  const int first = recounts_until_due(debt, 20);
  debt.postpone();
  EXPECT_GT(recounts_until_due(debt, 20), 2 * first);
}

}  // namespace
}  // namespace whittle::engine
