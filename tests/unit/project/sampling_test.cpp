#include "project/gate/sampling.h"

#include <gtest/gtest.h>

#include <random>

namespace whittle {
namespace {

constexpr Count budget = 1000;

struct Tally {
  int failed = 0;
  size_t most_seeds = 0;
};

/// A thousand checks of an edit that adds `work`, where one line has so much noise on each side. The work is on that
/// line or on another.
Tally check_many(Count work, double deviation, bool is_on_noisy_line = false) {
  std::mt19937_64 random(1);  // NOLINT(cert-msc51-cpp): the test must repeat.
  std::normal_distribution<double> noise;
  const auto draw = [&] { return static_cast<Count>(deviation * noise(random)); };
  Tally tally;
  for (int check = 0; check < 1000; ++check) {
    const Count before = draw();
    const Count after = draw();
    std::vector<Sample> samples;
    SeedFinding finding = SeedFinding::needs_more;
    while (finding == SeedFinding::needs_more) {
      const Count then = draw();
      const Count now = draw();
      samples.push_back({{{{"find"}, now - then}}, std::max(std::abs(then - before), std::abs(now - after))});
      samples.back().changes[{is_on_noisy_line ? "find" : "parse"}] += work;
      finding = weigh_seeds(work + after - before, samples, budget, 2).finding;
    }
    const bool first_was_over = work + after - before > budget;
    tally.failed += finding == SeedFinding::over || (finding == SeedFinding::stands && first_was_over) ? 1 : 0;
    tally.most_seeds = std::max(tally.most_seeds, samples.size());
  }
  return tally;
}

TEST(Sampling, ASteadyRiseFailsAfterTheFewestSeeds) {
  const Tally tally = check_many(2 * budget, 3);
  EXPECT_EQ(std::pair(tally.failed, tally.most_seeds), std::pair(1000, size_t{2}));
}

TEST(Sampling, NoiseOfAnySizeSeldomFails) {
  for (const double deviation : {300, 1'000, 10'000, 1'000'000}) {
    const Tally tally = check_many(0, deviation);
    EXPECT_LE(tally.failed, 20) << deviation;
    EXPECT_LE(tally.most_seeds, 32U);
  }
}

TEST(Sampling, ASmallRiseOnASteadyLineShowsThroughAnyNoise) {
  for (const double deviation : {300, 3'000, 1'000'000})
    EXPECT_GE(check_many(2 * budget, deviation).failed, 980) << deviation;
}

TEST(Sampling, ARiseOnANoisyLineFailsIfItStandsOut) {
  EXPECT_GE(check_many(10 * budget, 3 * budget, true).failed, 990);
}

TEST(Sampling, AFewInstructionsOfNoiseDoNotMoveTheEdgeOfTheBudget) {
  std::vector<Sample> samples;
  for (const Count change : {999, 1000, 998, 1001}) samples.push_back({{{{"parse"}, change}}, 40});
  EXPECT_EQ(weigh_seeds(budget + 1, samples, budget, 2).finding, SeedFinding::stands);
}

}  // namespace
}  // namespace whittle
