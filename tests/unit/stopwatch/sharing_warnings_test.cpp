#include "stopwatch/sharing_warnings.h"

#include <gmock/gmock.h>

namespace whittle::stopwatch {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::IsEmpty;

/// Two commands that only compute, for 100 ms each, until a test changes the second.
class SharingWarnings : public testing::Test {
 protected:
  SharingWarnings() {
    const TimedRun run{.usage = {.wall_seconds = 0.2, .user_seconds = 0.1, .peak_memory_bytes = 4 << 20}};
    session_.commands = {{.name = "old", .runs = {run}}, {.name = "new", .runs = {run}}};
    session_.comparisons = {{.ratio = 1.02}};
  }

  Usage& usage(size_t command = 1) { return session_.commands[command].runs[0].usage; }
  Conduct& conduct() { return observations_.conduct[1]; }
  [[nodiscard]] std::vector<std::string> warnings() const { return sharing_warnings(session_, observations_); }
  static auto one(const char* cause, const char* remedy) {
    return testing::ElementsAre(AllOf(HasSubstr(cause), HasSubstr(remedy)));
  }

  Session session_;
  SharingObservations observations_{.conduct = {{.looks = 100}, {.looks = 100}}, .cache_bytes = 32 << 20};
};

TEST_F(SharingWarnings, QueueingForABusyCoreIsNotWaiting) {
  usage().wall_seconds = 5;
  EXPECT_THAT(warnings(), IsEmpty());
}

TEST_F(SharingWarnings, WaitingIsWeighedAgainstComputing) {
  conduct().looks_waiting = 10;
  EXPECT_THAT(warnings(), IsEmpty());
  usage().wall_seconds = 5;
  EXPECT_THAT(warnings(), one("`new` waits for about 500 ms", "wall time"));
}

TEST_F(SharingWarnings, AFewLooksProveNothing) {
  conduct() = {.looks = 4, .looks_waiting = 2, .looks_parallel = 2};
  EXPECT_THAT(warnings(), IsEmpty());
}

TEST_F(SharingWarnings, ABriefCommandIsNamedUnlessItSleeps) {
  usage().user_seconds = 0.001;
  EXPECT_THAT(warnings(), one("less than a time slice", "more work"));
  conduct().looks_waiting = 100;
  EXPECT_THAT(warnings(), one("waits for", "wall time"));
}

TEST_F(SharingWarnings, ParallelWorkIsNamedIfItIsTheRule) {
  conduct().looks_parallel = 20;
  EXPECT_THAT(warnings(), IsEmpty());
  conduct().looks_parallel = 80;
  EXPECT_THAT(warnings(), one("in parallel", "leave out --shared-core"));
}

TEST_F(SharingWarnings, CachesMatterForLargeUnlikeCommandsThatAreClose) {
  usage().peak_memory_bytes = 20 << 20;
  EXPECT_THAT(warnings(), IsEmpty());
  usage().peak_memory_bytes = 100 << 20;
  EXPECT_THAT(warnings(), one("32.0 MiB of cache", "confirm"));
  session_.comparisons[0].ratio = 0.3;
  EXPECT_THAT(warnings(), IsEmpty());
  session_.comparisons[0].ratio = 1.02;
  usage(0).peak_memory_bytes = 90 << 20;
  EXPECT_THAT(warnings(), IsEmpty());
}

TEST_F(SharingWarnings, BeingUnableToLookIsSaid) {
  observations_.could_look = false;
  EXPECT_THAT(warnings(), one("/proc", "wall time"));
}

}  // namespace
}  // namespace whittle::stopwatch
