#include <gmock/gmock.h>
#include <unistd.h>

#include <atomic>
#include <cmath>

#include "clock/affinity.h"
#include "clock/clock_verdict.h"

namespace whittle::clock {
namespace {

using testing::Contains;
using testing::HasSubstr;

/// A machine whose time passes only as its clock is read, so that no real load can touch a result.
class SimulatedClock : public testing::Test {
 protected:
  /// `display` turns the true time into a reading.
  ClockJudgement judge(int64_t read_ns, const std::function<int64_t(int64_t)>& display) {
    const Clock clock = with_reader({.name = "fake", .test_across_cores = across_cores}, [&] {
      const int64_t preemption = ++reads % preempt_every == 0 ? 4'000'000 : 0;
      const int64_t jitter = (reads * 2654435761 >> 16) % 21 - 10;
      return display(now += read_ns + jitter + preemption);
    });
    check.clocks = test_clocks({clock}, [&] { return now.load(); }, 0.03);
    return judge_clocks(check);
  }
  [[nodiscard]] const ClockSample& sample() const { return check.clocks.front().sample; }

  std::atomic<int64_t> now = 1'000'000'000;
  std::atomic<int64_t> reads = 0;
  int64_t preempt_every = INT64_MAX;
  bool across_cores = false;
  ClockCheck check{.sources = {"acpi_pm", {"tsc", "hpet", "acpi_pm"}}};
};

int64_t exact(int64_t time) { return time; }

auto in_steps_of(double step_ns) {
  return [=](int64_t time) { return static_cast<int64_t>(std::floor(static_cast<double>(time) / step_ns) * step_ns); };
}

TEST_F(SimulatedClock, AFastFineClockIsGood) {
  const ClockJudgement judgement = judge(25, exact);
  EXPECT_EQ(judgement.verdict, ClockVerdict::good);
  EXPECT_THAT(judgement.warnings, testing::IsEmpty());
  EXPECT_NEAR(sample().ns_per_read, 25, 0.1);
  EXPECT_EQ(sample().step_ns, 1);
  EXPECT_NEAR(check.ns_per_timed_row(), 50, 0.2);
}

TEST_F(SimulatedClock, OneStepBackOf500NanosecondsIsFound) {
  const ClockJudgement judgement = judge(25, [&](int64_t time) { return reads > 500'000 ? time - 525 : time; });
  EXPECT_EQ(judgement.verdict, ClockVerdict::backwards);
  EXPECT_EQ(sample().backwards, 1);
  EXPECT_NEAR(sample().largest_step_back_ns, 500, 10);
}

TEST_F(SimulatedClock, SoIsAStepBackOfOneNanosecond) {
  int64_t last = 0;
  const auto display = [&](int64_t time) { return last = reads == 500'000 ? last - 1 : time; };
  EXPECT_THAT(judge(25, display).reason, HasSubstr("backwards once, by 1.00 ns"));
}

TEST_F(SimulatedClock, JiffiesAreCoarseThoughCheap) {
  EXPECT_EQ(judge(25, in_steps_of(4e6)).verdict, ClockVerdict::coarse);
  EXPECT_EQ(sample().step_ns, 4e6);
}

TEST_F(SimulatedClock, AStoppedClockIsCoarseAndTheTestStillEnds) {
  EXPECT_THAT(judge(25, [](int64_t) { return 7; }).reason, HasSubstr("did not move"));
}

TEST_F(SimulatedClock, AcpiPmIsSlowAndTheAdviceNamesTheTsc) {
  const ClockJudgement judgement = judge(720, in_steps_of(279.365));
  EXPECT_EQ(judgement.verdict, ClockVerdict::slow);
  EXPECT_NEAR(sample().ns_per_read, 720, 1);
  EXPECT_NEAR(*sample().step_ns, 279.365, 1);
  EXPECT_THAT(judgement.advice, Contains(HasSubstr("echo tsc | sudo tee /sys/")));
  EXPECT_THAT(judgement.advice, Contains(HasSubstr("time can then jump")));
}

TEST_F(SimulatedClock, ARejectedTscIsNotRecommended) {
  check.sources = {"hpet", {"hpet", "acpi_pm"}};
  const ClockJudgement judgement = judge(2000, exact);
  EXPECT_EQ(judgement.verdict, ClockVerdict::slow);
  EXPECT_THAT(judgement.advice, testing::Each(testing::Not(HasSubstr("echo tsc"))));
  EXPECT_THAT(judgement.advice, Contains(HasSubstr("Do not force")));
}

TEST_F(SimulatedClock, GoodEndsAt100Nanoseconds) {
  EXPECT_EQ(judge(98, exact).verdict, ClockVerdict::good);
  EXPECT_EQ(judge(102, exact).verdict, ClockVerdict::slow);
}

TEST_F(SimulatedClock, AStepShorterThanAReadIsStillFound) {
  EXPECT_EQ(judge(24, in_steps_of(10.02)).verdict, ClockVerdict::good);
  EXPECT_NEAR(*sample().step_ns, 10.02, 0.2);
}

TEST_F(SimulatedClock, PreemptionIsKeptApartFromCost) {
  preempt_every = 160'000;
  const ClockJudgement judgement = judge(25, exact);
  EXPECT_EQ(judgement.verdict, ClockVerdict::good);
  EXPECT_NEAR(sample().ns_per_read, 25, 0.1);
  EXPECT_NEAR(sample().ns_per_read_with_preemption, 50, 5);
  EXPECT_THAT(judgement.warnings, Contains(HasSubstr("busy")));
}

TEST_F(SimulatedClock, DriftIsMeasured) {
  const ClockJudgement judgement = judge(25, [](int64_t time) { return time + time / 1000; });
  EXPECT_NEAR(check.clocks.front().drift->ppm, 1000, 1);
  EXPECT_THAT(judgement.warnings, Contains(HasSubstr("+1000 ppm")));
}

TEST_F(SimulatedClock, CoresThatDisagreeBy500NanosecondsAreSkewed) {
  const std::vector<int> cpus = allowed_cpus();
  if (cpus.size() < 2) GTEST_SKIP() << "needs two CPUs";
  across_cores = true;
  const int behind = cpus[1];
  // Short sleeps let both threads get their turns on a busy machine before the simulated time is up.
  const auto shifted_by = [&](int64_t skew) {
    return [&, skew](int64_t time) {
      if (reads % 4096 == 0) usleep(1);
      return sched_getcpu() == behind ? time - skew : time;
    };
  };
  EXPECT_EQ(judge(25, shifted_by(0)).verdict, ClockVerdict::good);
  EXPECT_EQ(judge(25, shifted_by(500)).verdict, ClockVerdict::skewed);
  const CoreOrder order = check.clocks.front().across_cores.value();
  EXPECT_EQ(order.cpu_behind, behind);
  EXPECT_THAT(order.largest_skew_ns, testing::AllOf(testing::Gt(0), testing::Le(500)));
}

}  // namespace
}  // namespace whittle::clock
