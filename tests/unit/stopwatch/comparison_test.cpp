#include "stopwatch/comparison.h"

#include <gmock/gmock.h>

#include <algorithm>
#include <cmath>
#include <random>

#include "output/units.h"
#include "stopwatch/rounds.h"
#include "stopwatch/run_warnings.h"
#include "stopwatch/statistics.h"

namespace whittle::stopwatch {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

/// Runs that take about 100 ms, with skewed noise and rare stalls, on a machine whose speed wanders and slides.
class NoisyMachine {
 public:
  NoisyMachine(uint64_t seed, double noise) : random_(seed), noise_(noise) {}

  double run(double cost) {
    wander_ += std::normal_distribution(0.0, 0.002)(random_);
    const double skewed = noise_ * std::exponential_distribution()(random_);
    const double stall = std::bernoulli_distribution(0.01)(random_) ? 0.5 : 0;
    const double seconds = 0.1 * cost * std::exp(wander_) * (1 + 0.01 * elapsed_) * (1 + skewed + stall);
    elapsed_ += seconds;
    return seconds;
  }
  [[nodiscard]] double elapsed() const { return elapsed_; }

 private:
  std::mt19937_64 random_;
  double noise_;
  double wander_ = 0;
  double elapsed_ = 0;
};

struct Experiment {
  double true_ratio = 1;
  double noise = 0.02;
  RoundLimits limits;

  [[nodiscard]] std::vector<std::vector<double>> times(uint64_t seed) const {
    NoisyMachine machine(seed, noise);
    return run_rounds(2, limits, ~seed,
                      {.run = [&](size_t command) { return machine.run(command == 0 ? 1 : true_ratio); },
                       .elapsed_seconds = [&] { return machine.elapsed(); }});
  }

  [[nodiscard]] SpeedComparison trial(uint64_t seed) const {
    const auto both = times(seed);
    return compare_rounds(both[0], both[1]);
  }

  [[nodiscard]] int count_of_1000(const std::function<bool(const SpeedComparison&)>& holds) const {
    int count = 0;
    for (uint64_t seed = 1; seed <= 1000; ++seed) count += holds(trial(seed)) ? 1 : 0;
    std::printf("ratio %.3f, noise %.3f, %zu to %zu rounds: %d of 1000\n", true_ratio, noise, limits.min_rounds,
                limits.max_rounds, count);
    return count;
  }
};

RoundLimits exactly(size_t rounds) { return {.min_rounds = rounds, .max_rounds = rounds}; }
bool is_win(const SpeedComparison& comparison) { return comparison.verdict != SpeedVerdict::no_difference; }
bool is_slower(const SpeedComparison& comparison) { return comparison.verdict == SpeedVerdict::slower; }
bool is_faster(const SpeedComparison& comparison) { return comparison.verdict == SpeedVerdict::faster; }

TEST(Simulation, ACommandBeatsItselfInAtMostSixPercentOfTrials) {
  // From noise so low that the rounds stop at the first look, to so high that they use all their time.
  for (const double noise : {0.005, 0.01, 0.02, 0.2}) EXPECT_LE(Experiment{.noise = noise}.count_of_1000(is_win), 60);
  for (const size_t rounds : {3, 10, 30}) EXPECT_LE(Experiment{.limits = exactly(rounds)}.count_of_1000(is_win), 60);
}

TEST(Simulation, StoppingAtTheFirstWinWouldBreakThatLimit) {
  int wins = 0;
  for (uint64_t seed = 1; seed <= 200; ++seed) {
    const auto times = Experiment{.limits = exactly(50)}.times(seed);
    bool won = false;
    for (size_t rounds = 10; rounds <= 50; rounds += 5) {
      won |= is_win(compare_rounds({times[0].data(), rounds}, {times[1].data(), rounds}));
    }
    wins += won ? 1 : 0;
  }
  EXPECT_GT(wins, 20);
}

TEST(Simulation, FivePercentUnderTwoPercentNoiseIsFound) {
  EXPECT_GE(Experiment{.true_ratio = 1.05}.count_of_1000(is_slower), 950);
  EXPECT_GE(Experiment{.true_ratio = 0.95}.count_of_1000(is_faster), 950);
}

TEST(Simulation, TheIntervalHoldsTheTrueRatio) {
  const auto covers = [](const SpeedComparison& comparison) {
    return comparison.low <= 1.05 && 1.05 <= comparison.high;
  };
  EXPECT_GE(Experiment{.true_ratio = 1.05}.count_of_1000(covers), 930);
}

TEST(Simulation, TheChangeSaidToBeDetectableIsDetectedAndHalfOfItOftenIsNot) {
  Experiment experiment{.limits = exactly(30)};
  std::vector<double> claims;
  for (uint64_t seed = 1; seed <= 100; ++seed) claims.push_back(experiment.trial(seed).detectable_change);
  experiment.true_ratio = 1 + median(claims);
  EXPECT_GE(experiment.count_of_1000(is_slower), 850);
  experiment.true_ratio = 1 + median(claims) / 2;
  EXPECT_LE(experiment.count_of_1000(is_slower), 600);
}

TEST(Rounds, StopEarlyWhenSettledAndOtherwiseUseTheirTime) {
  EXPECT_LE(Experiment{.true_ratio = 3}.times(1)[0].size(), 15);
  EXPECT_LE(Experiment{.noise = 0.001}.times(1)[0].size(), 15);
  EXPECT_THAT(Experiment{.noise = 0.2}.times(1)[0].size(), AllOf(testing::Gt(30), testing::Le(50)));
  EXPECT_EQ((Experiment{.true_ratio = 1000, .noise = 5}.times(1)[0].size()), 10);
}

TEST(Rounds, DropTheRoundThatWasInterrupted) {
  int runs = 0;
  const auto run = [&](size_t) { return ++runs < 9 ? std::optional(1.0) : std::nullopt; };
  const auto times = run_rounds(3, {}, 1, {.run = run, .elapsed_seconds = [] { return 0.0; }});
  EXPECT_THAT(times, testing::Each(ElementsAre(1.0, 1.0)));
}

TEST(Centre, MatchesTheTablesOfTheSignedRankTest) {
  std::mt19937_64 random(1);
  for (const auto& [count, critical] : {std::pair{6, 0}, {10, 8}, {20, 52}, {50, 434}, {100, 1955}}) {
    std::vector<double> values(count);
    for (double& value : values) value = std::normal_distribution()(random);
    std::vector<double> averages;
    for (int first = 0; first < count; ++first) {
      for (int second = first; second < count; ++second) averages.push_back((values[first] + values[second]) / 2);
    }
    std::ranges::sort(averages);
    const Interval centre = centre_of(values);
    EXPECT_NEAR(centre.estimate, median(averages), 1e-12);
    EXPECT_NEAR(centre.low, averages[critical], 1e-12);
    EXPECT_NEAR(centre.high, averages[averages.size() - 1 - critical], 1e-12);
  }
}

TEST(Centre, OfManyValuesHasTheWidthThatTheoryGives) {
  std::mt19937_64 random(1);
  std::vector<double> values(10'000);
  for (double& value : values) value = std::normal_distribution()(random);
  EXPECT_NEAR(centre_of(values).half_width(), 1.96 / 100 * std::sqrt(M_PI / 3), 0.0005);
}

TEST(Centre, OfFewValuesIsStudents) {
  EXPECT_NEAR(centre_of({1, 2, 3}).high, 2 + 4.3027 / std::sqrt(3), 1e-4);
  EXPECT_TRUE(std::isinf(centre_of({1}).high));
}

TEST(SpeedComparison, TiesFromACoarseClockAreNoWin) {
  const std::vector<double> first = {4, 4, 4, 4, 4, 4, 4, 4, 4, 8, 0, 4};
  const std::vector<double> second = {4, 4, 4, 4, 4, 4, 4, 4, 8, 4, 0, 8};
  EXPECT_FALSE(is_win(compare_rounds(first, second)));
  EXPECT_FALSE(is_win(compare_rounds(second, first)));
  EXPECT_FALSE(is_win(compare_rounds(first, first)));
}

std::vector<std::string> warnings_for(const std::function<double(int)>& time_of_run,
                                      const Circumstances& circumstances = {}) {
  Session session{.commands = {{.name = "app"}}};
  for (int run = 0; run < 30; ++run) {
    session.commands[0].runs.push_back({.usage = {.wall_seconds = time_of_run(run) + 0.001 * (run % 4)}});
  }
  return warnings_about(session, circumstances);
}

TEST(Units, RoundingUpAddsNoDigit) {
  EXPECT_EQ(format_ns(9.994), "9.99 ns");
  EXPECT_EQ(format_ns(9.996), "10.0 ns");
  EXPECT_EQ(format_ns(999.6), "1.00 µs");
  EXPECT_EQ(format_share(0.0997), "10%");
}

TEST(Warnings, EachNamesItsCauseAndARemedy) {
  const auto steady = [](int) { return 0.1; };
  const auto one = [](const char* cause, const char* remedy) {
    return ElementsAre(AllOf(HasSubstr(cause), HasSubstr(remedy)));
  };
  const clock::ClockSample good{.ns_per_read = 25, .step_ns = 1};
  EXPECT_THAT(warnings_for(steady, {.load = OtherLoad{0.1, 2}, .clock = good}), IsEmpty());
  EXPECT_THAT(warnings_for([](int run) { return run == 0 ? 1 : 0.1; }), one("first run", "--warmup"));
  EXPECT_THAT(warnings_for([](int run) { return run % 10 == 5 ? 1 : 0.1; }), one("outliers in 3 of 30", "means"));
  EXPECT_THAT(warnings_for([](int run) { return 0.1 + 0.002 * run; }), one("drifted", "--prepare"));
  EXPECT_THAT(warnings_for(steady, {.load = OtherLoad{1.5, 2}}), one("1.5 of its 2 CPUs", "whittle run"));
  EXPECT_THAT(warnings_for(steady, {.clock = clock::ClockSample{.step_ns = 4e6}}), one("4.00 ms", "whittle clock"));
  EXPECT_THAT(warnings_for(steady, {.clock = clock::ClockSample{.ns_per_read = 720, .step_ns = 279}}),
              one("720 ns", "whittle clock"));
}

}  // namespace
}  // namespace whittle::stopwatch
