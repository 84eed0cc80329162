#include "stopwatch/trials.h"

#include <gmock/gmock.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <random>

#include "stopwatch/comparison.h"
#include "stopwatch/rounds.h"

namespace whittle::stopwatch {
namespace {

using testing::DoubleNear;
using testing::ElementsAre;

constexpr std::array<size_t, 2> in_order = {0, 1};

/// Reports the given runs in turn, and notes which commands were started.
struct Script {
  std::vector<FinishedRun> runs;
  std::vector<size_t> started;
  size_t next = 0;

  TrialRunner runner() {
    return {.start = [this](size_t command) { started.push_back(command); },
            .next_finished = [this] { return next < runs.size() ? std::optional(runs[next++]) : std::nullopt; }};
  }
};

TEST(Trial, RestartsTheShorterAndCountsItsLastRunByThePartInside) {
  Script script{.runs = {{1, 0, 3, 1}, {1, 3, 6, 2}, {0, 0, 7, 4}, {1, 6, 9, 6}}};
  EXPECT_THAT(Trials().run(in_order, script.runner()),
              testing::Optional(ElementsAre(4, DoubleNear((1 + 2 + 6.0 / 3) / (2 + 1.0 / 3), 1e-12))));
  EXPECT_THAT(script.started, ElementsAre(0, 1, 1, 1));
}

TEST(Trial, IgnoresARunThatWasStillBeingPreparedAtTheClose) {
  Script script{.runs = {{1, 0, 3, 1}, {0, 0, 7, 4}, {1, 8, 9, 100}}};
  EXPECT_THAT(Trials().run(in_order, script.runner()), testing::Optional(ElementsAre(4, 1)));
}

TEST(Trial, CountsARunThatIsReportedAfterALaterOne) {
  Script script{.runs = {{1, 0, 5, 2}, {0, 0, 1, 0.5}, {1, 5, 9, 100}}};
  EXPECT_THAT(Trials().run(in_order, script.runner()), testing::Optional(ElementsAre(0.5, 2)));
}

TEST(Trial, GivesNothingIfTheSessionEnds) {
  Script script{.runs = {{1, 0, 3, 1}}};
  EXPECT_EQ(Trials().run(in_order, script.runner()), std::nullopt);
}

/// One core, handed out in slices, whose speed jumps between full and half about three times a second.
class DriftingCore {
 public:
  DriftingCore(uint64_t seed, std::vector<double> work_seconds)
      : random_(seed), work_seconds_(std::move(work_seconds)) {}

  void start(size_t command) {
    const double noise = std::exp(std::normal_distribution(0.0, 0.01)(random_));
    // Like Linux, this puts a new process level with the others, and then always runs the one that has had least.
    double served_seconds = 0;
    for (const Process& other : queue_) served_seconds += other.served_seconds / static_cast<double>(queue_.size());
    queue_.push_back({{.command = command, .start_seconds = now_}, work_seconds_[command] * noise, served_seconds});
    ++runs_;
  }

  FinishedRun next_finished() {
    constexpr double slice_seconds = 0.003;
    while (true) {
      const auto process = std::ranges::min_element(queue_, {}, &Process::served_seconds);
      const double needed_seconds = process->work_left / speed_;
      const double seconds = std::min(slice_seconds, needed_seconds);
      process->work_left -= seconds * speed_;
      process->served_seconds += seconds;
      process->run.cpu_seconds += seconds;
      process->run.end_seconds = now_ += seconds;
      if (std::bernoulli_distribution(3 * seconds)(random_)) speed_ = 1.5 - speed_;
      if (needed_seconds > slice_seconds) continue;
      const FinishedRun run = process->run;
      queue_.erase(process);
      return run;
    }
  }

  SpeedComparison compare_at_once(size_t count) {
    Trials trials;
    const TrialRunner runner{[&](size_t command) { start(command); }, [&] { return next_finished(); }};
    return compare_with_first(run_whole_rounds(work_seconds_.size(), exactly(count), random_(),
                                               {.run = [&](auto order) { return trials.run(order, runner); },
                                                .elapsed_seconds = [&] { return now_; }}))
        .back();
  }

  SpeedComparison compare_in_turns(size_t count) {
    const auto run_alone = [&](size_t command) {
      start(command);
      return next_finished().cpu_seconds;
    };
    return compare_with_first(run_rounds(work_seconds_.size(), exactly(count), random_(),
                                         {.run = run_alone, .elapsed_seconds = [&] { return now_; }}))
        .back();
  }

  [[nodiscard]] int runs() const { return runs_; }
  [[nodiscard]] double now() const { return now_; }

 private:
  struct Process {
    FinishedRun run;
    double work_left = 0;
    double served_seconds = 0;
  };

  static RoundLimits exactly(size_t rounds) { return {.min_rounds = rounds, .max_rounds = rounds}; }

  std::mt19937_64 random_;
  std::vector<double> work_seconds_;
  std::vector<Process> queue_;
  double speed_ = 1;
  double now_ = 0;
  int runs_ = 0;
};

TEST(SharedCoreSimulation, ACommandBeatsItselfAboutOnceInTwenty) {
  for (const double work : {0.01, 0.3}) {
    int wins = 0;
    for (uint64_t seed = 1; seed <= 2000; ++seed) {
      wins += DriftingCore(seed, {work, work}).compare_at_once(10).verdict != SpeedVerdict::no_difference ? 1 : 0;
    }
    EXPECT_LE(wins, 125) << work;
  }
}

// A command that restarts often gets a share of the core that varies a little with the core's speed. That shifts
// ratios far from 1 by a few tenths of a percent, and takes some of the interval's 95%.
TEST(SharedCoreSimulation, TheIntervalHoldsTheTrueRatioAtLeastNineTimesInTen) {
  for (const std::vector<double>& work : {std::vector{0.3, 0.306},

                                          {0.3, 0.2},
                                          {0.02, 0.3},
                                          {0.021, 0.3},
                                          {0.002, 0.3},
                                          {0.2, 0.05, 0.21}}) {
    const double truth = work.back() / work.front();
    int covered = 0;
    for (uint64_t seed = 1; seed <= 500; ++seed) {
      const SpeedComparison comparison = DriftingCore(seed, work).compare_at_once(10);
      covered += comparison.low <= truth && truth <= comparison.high ? 1 : 0;
    }
    std::printf("%.3f s against %.3f s: %d of 500\n", work.back(), work.front(), covered);
    EXPECT_GE(covered, 450) << truth;
  }
}

TEST(SharedCoreSimulation, FindsTwoPercentWhereTakingTurnsCannot) {
  int found_at_once = 0;
  int found_in_turns = 0;
  for (uint64_t seed = 1; seed <= 100; ++seed) {
    found_at_once += DriftingCore(seed, {0.3, 0.306}).compare_at_once(10).verdict == SpeedVerdict::slower ? 1 : 0;
    found_in_turns += DriftingCore(seed, {0.3, 0.306}).compare_in_turns(10).verdict == SpeedVerdict::slower ? 1 : 0;
  }
  EXPECT_GE(found_at_once, 90);
  EXPECT_LE(found_in_turns, 20);
}

TEST(SharedCoreSimulation, NearlyEqualCommandsRunOnceATrialAfterTheFirst) {
  DriftingCore core(1, {1, 1.02});
  core.compare_at_once(10);
  EXPECT_EQ(core.runs(), 21);
}

TEST(SharedCoreSimulation, ShortCommandsRepeatUntilTheTrialIsLongEnough) {
  DriftingCore core(1, {0.002, 0.002});
  core.compare_at_once(10);
  EXPECT_THAT(core.now(), DoubleNear(2.1, 0.1));
}

}  // namespace
}  // namespace whittle::stopwatch
