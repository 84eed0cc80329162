#include "engine/harnesses/clock_readings.h"

#include <gmock/gmock.h>

#include <random>

namespace whittle::harnesses {
namespace {

constexpr ClockReading first{Address{1}, 8, 10};
constexpr ClockReading start{Address{2}, 8, 60};
constexpr ClockReading in_body{Address{3}, 64, 90};
constexpr ClockReading end{Address{4}, 8, 200};
constexpr ClockReading last{Address{5}, 8, 250};
constexpr std::array<uint64_t, 2> result{0, 0xdead'0000'0000 + 140};

TimerOfReadings found() { return TimerOfReadings::find(std::array{first, start, in_body, end, last}, result).value(); }

TEST(TimerOfReadings, MustGiveTheLoopsResult) {
  EXPECT_FALSE(TimerOfReadings::find(std::array{first, start, end, last}, std::array<uint64_t, 2>{0, 141}));
  EXPECT_FALSE(TimerOfReadings::find(std::array{first, last}, result));
  EXPECT_FALSE(TimerOfReadings::find(std::array{first, start, end, start, end, last}, result));
}

TEST(TimerOfReadings, RunsFromEachStartToItsEndWhateverDeeperCodeReads) {
  std::mt19937 chance(1);
  for (int trial = 0; trial < 100; ++trial) {
    TimerOfReadings timer = found();
    for (unsigned edge = 0, edges = 2 * (1 + chance() % 5); edge < edges; ++edge) {
      timer.follow(edge % 2 == 0 ? start : end);
      while (chance() % 2 == 0) timer.follow(in_body);
      ASSERT_EQ(timer.runs(), edge % 2 == 0);
    }
    timer.follow(last);
    ASSERT_TRUE(timer.was_regular());
  }
}

TEST(TimerOfReadings, NoticesReadingsAtItsOwnDepthThatAreNotItsOwn) {
  std::mt19937 chance(2);
  for (int trial = 0; trial < 100; ++trial) {
    std::vector<ClockReading> readings{start, end, start, end};
    for (unsigned strays = 1 + chance() % 3; strays > 0; --strays)
      readings.insert(readings.begin() + chance() % (readings.size() + 1), {Address{6 + chance() % 2}, 8});
    TimerOfReadings timer = found();
    for (const ClockReading& reading : readings) timer.follow(reading);
    ASSERT_FALSE(timer.was_regular());
  }
}

}  // namespace
}  // namespace whittle::harnesses
