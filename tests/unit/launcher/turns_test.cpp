// What the launcher makes of the notices and records that a run which takes turns leaves in the arena.

#include <gmock/gmock.h>

#include "base/bytes.h"
#include "engine/launcher/deadlock.h"
#include "engine/launcher/repeatability.h"
#include "engine/launcher/switch_log.h"

namespace whittle::launcher {
namespace {

using namespace std::chrono_literals;
using protocol::Switch;
using testing::ElementsAre;
using testing::EndsWith;
using testing::IsEmpty;
using testing::Optional;

void post(protocol::Notice& notice, std::string_view text) {
  ++notice.times;
  text.copy(notice.text.data(), notice.text.size());
}

std::string log_of(const std::vector<Switch>& switches, uint64_t counted) {
  const SharedArena arena;
  arena.write(protocol::switches_offset, std::as_bytes(std::span(switches)));
  arena.header().switches = counted;
  std::string log;
  write_switch_log(arena, [&](std::string_view lines) { log += lines; });
  return log;
}

TEST(SwitchLog, HasALineForEachSwitch) {
  EXPECT_EQ(log_of({}, 0), "");
  EXPECT_EQ(log_of({{0, Address{0x1000}, 5, -1}, {2000, Address{0xabc}, 6, 202}}, 2),
            "0 ns: task 5 at 0x1000\n2000 ns: task 6 at 0xabc in futex\n");
  EXPECT_EQ(std::ranges::count(log_of(std::vector(10'000, Switch{1, Address{1}, 1, INT32_MAX}), 10'000), '\n'), 10'000);
}

TEST(SwitchLog, LeavesOutALastRecordThatWasNeverWritten) {
  EXPECT_EQ(log_of({{0, Address{0x1000}, 5, -1}}, 2), "0 ns: task 5 at 0x1000\n");
}

TEST(SwitchLog, RefusesDamage) {
  EXPECT_THROW(log_of({{0, Address{1}, 5, -1}}, UINT64_MAX), MalformedBytes);
  EXPECT_THROW(log_of({{0, Address{1}, 5, -2}}, 1), MalformedBytes);
  EXPECT_THROW(log_of({{-1, Address{1}, 5, 0}}, 1), MalformedBytes);
}

TEST(Deadlock, IsToldOnceWhenItsTextHasHadTimeToArrive) {
  const SharedArena arena;
  protocol::Header& header = arena.header();
  const std::chrono::steady_clock::time_point start;
  DeadlockWatch watch;
  EXPECT_FALSE(watch.news(header, start));
  EXPECT_FALSE(deadlock_warning(header));
  post(header.deadlock, "one waits\nt\x1bwo waits\n");
  EXPECT_FALSE(watch.news(header, start + 1s));
  EXPECT_THAT(watch.news(header, start + 2s), Optional(EndsWith("\n  one waits\n  t\\x1bwo waits\n")));
  EXPECT_FALSE(watch.news(header, start + 3s));
  EXPECT_EQ(deadlock_warning(header), "deadlock: one waits; t\x1bwo waits");
}

TEST(Repeatability, TurnsSettleThreadsUntilTheRuntimeSaysOtherwise) {
  const SharedArena arena;
  const protocol::Settings settings{.hermetic = true, .schedule = protocol::Schedule::turns};
  const auto judged = [&] {
    Profile profile{.varying_inputs = {{InputKind::threads}, {InputKind::signal}, {InputKind::processes}}};
    judge_repeatability(profile, arena.header(), RunTotals(settings));
    return profile;
  };
  EXPECT_EQ(judged().repeatable, true);
  EXPECT_THAT(judged().warnings, IsEmpty());
  EXPECT_THAT(judged().varying_inputs, IsEmpty());
  post(arena.header().unrepeatable, "sh read a terminal");
  EXPECT_EQ(judged().repeatable, false);
  EXPECT_THAT(judged().warnings, ElementsAre("not repeatable, because sh read a terminal"));
}

}  // namespace
}  // namespace whittle::launcher
