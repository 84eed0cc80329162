#include <gmock/gmock.h>
#include <linux/perf_event.h>

#include "stopwatch/spawner.h"

namespace whittle::stopwatch {
namespace {

// Few machines that run tests have hardware counters, so a software event stands in for one.
TEST(Counters, CountEachRunAloneWithItsDescendants) {
  const Invocation small{.words = {"true"}};
  const Invocation large{.words = {"sh", "-c", "env true; env true; env true"}};
  Spawner spawner({{PERF_TYPE_SOFTWARE, PERF_COUNT_SW_PAGE_FAULTS, &Usage::cycles}});
  for (const Invocation* invocation : {&large, &small, &large}) {
    const Usage usage = spawner.run(*invocation).usage;
    if (!usage.cycles) GTEST_SKIP() << "perf_event_open is not allowed here";
    const double faults = usage.minor_faults + usage.major_faults;
    EXPECT_THAT(*usage.cycles, testing::AllOf(testing::Gt(faults / 2), testing::Le(faults)));
  }
}

}  // namespace
}  // namespace whittle::stopwatch
