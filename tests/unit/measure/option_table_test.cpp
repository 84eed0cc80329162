#include "measure/option_table.h"

#include <gmock/gmock.h>

#include <set>

#include "base/error.h"
#include "measure/cachegrind_engine.h"
#include "profile/events.h"

namespace whittle {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::ThrowsMessage;
using Texts = std::vector<std::string>;

/// A value for the row that is not its default.
OptionValue unusual_value(const RunOption& row) {
  switch (row.binding.kind) {
    case ValueKind::flag:
      return true;
    case ValueKind::number:
      return uint64_t{7};
    case ValueKind::text:
      return row.binding.choices.empty() ? "4096,2,32" : row.binding.choices.back();
    case ValueKind::texts:
    case ValueKind::variables:
      break;
  }
  return Texts{"A=1", "B=2"};
}

RunOptions with(std::initializer_list<std::string_view> flags) {
  RunOptions options;
  for (const std::string_view flag : flags) run_option(flag).set(options, unusual_value(run_option(flag)), flag);
  return options;
}

TEST(OptionTable, RowsAreDistinctAndNameOnlyFlagsOfTheTable) {
  std::set<std::string_view> names;
  for (const RunOption& row : run_option_table()) {
    EXPECT_TRUE(names.insert(row.flag).second && names.insert(row.key).second) << row.flag;
    EXPECT_EQ(row.value_name.empty(), row.binding.kind == ValueKind::flag) << row.flag;
    EXPECT_TRUE(row.implies.empty() || run_option(row.implies).binding.kind == ValueKind::flag) << row.flag;
    EXPECT_TRUE(row.needs.empty() || &run_option(row.needs) != &row) << row.flag;
  }
  for (const EventRow& event : event_table) {
    EXPECT_TRUE(event.option.empty() || run_option(event.option).binding.kind == ValueKind::flag) << event.name;
  }
}

TEST(OptionTable, EachRowSetsItsOwnValueAndWhatItImplies) {
  for (const RunOption& row : run_option_table()) {
    const RunOptions options = with({row.flag});
    EXPECT_EQ(row.binding.read(options), unusual_value(row)) << row.flag;
    for (const RunOption& other : run_option_table()) {
      const bool is_implied = other.flag == row.implies || (row.flag == "--harness" && other.flag == "--schedule");
      EXPECT_EQ(other.is_set(options), &other == &row || is_implied) << row.flag << ' ' << other.flag;
    }
  }
}

TEST(OptionTable, AHarnessTakesTurnsUnlessAScheduleIsNamedBeforeOrAfterIt) {
  EXPECT_EQ(with({"--harness"}).settings.schedule, protocol::Schedule::turns);
  RunOptions before;
  RunOptions after = with({"--harness"});
  for (RunOptions* options : {&before, &after}) run_option("--schedule").set(*options, std::string("free"), "schedule");
  run_option("--harness").set(before, std::string("go"), "harness");
  for (const RunOptions* options : {&before, &after}) EXPECT_EQ(options->settings.schedule, protocol::Schedule::free);
}

TEST(OptionTable, EveryOptionThatShapesTheCountGoesOnRecord) {
  EXPECT_THAT(shaping_options({}), IsEmpty());
  for (const RunOption& row : run_option_table()) {
    const bool is_recorded = row.shaping == Shaping::recorded || row.shaping == Shaping::cache_model;
    EXPECT_EQ(shaping_options(with({row.flag})).empty(), !is_recorded) << row.flag;
  }
}

TEST(OptionTable, RecordsOptionsAsTheFirstReleaseDid) {
  const RunOptions options =
      with({"--no-source", "--engine", "--branch-sim", "--D1", "--calls", "--repeat", "--process", "--wait-for-start",
            "--region", "--cpu", "--env", "--seed", "--hermetic"});
  EXPECT_THAT(
      shaping_options(options),
      ElementsAre("--hermetic", "--seed=7", "--region=A=1", "--region=B=2", "--wait-for-start", "--process=4096,2,32",
                  "--calls", "--branch-sim", "--cache-sim", "--I1=32768,8,64", "--D1=4096,2,32", "--LL=8388608,16,64"));
}

TEST(OptionTable, TheDefaultScheduleAndProcessorsLeaveNoTrace) {
  RunOptions options;
  run_option("--schedule").set(options, std::string("free"), "--schedule");
  run_option("--cpus").set(options, uint64_t{1}, "--cpus");
  EXPECT_THAT(shaping_options(options), IsEmpty());
  EXPECT_THAT(shaping_options(with({"--cpus", "--schedule"})),
              ElementsAre("--hermetic", "--schedule=eager", "--cpus=7"));
}

TEST(OptionTable, RefusesANumberOfProcessorsOutOfRange) {
  for (const uint64_t count : {uint64_t{0}, uint64_t{65}, (uint64_t{1} << 32) + 2}) {
    RunOptions options;
    EXPECT_THAT([&] { run_option("--cpus").set(options, count, "cpus"); },
                ThrowsMessage<Error>(HasSubstr("cpus takes a number from 1 to 64")));
  }
}

TEST(OptionTable, LaterVariablesAreAddedAndLaterRegionsReplace) {
  RunOptions options = with({"--env", "--region"});
  run_option("--env").set(options, Texts{"C=3"}, "--env");
  run_option("--region").set(options, Texts{"parse"}, "--region");
  EXPECT_THAT(options.environment, ElementsAre("A=1", "B=2", "C=3"));
  EXPECT_THAT(options.region_functions, ElementsAre("parse"));
}

TEST(OptionTable, RefusesCachesThatCannotBeSimulated) {
  for (const std::string text :
       {"", "1,2", "32768,8,64,1", "32768,8,48", "32768,0,64", "32768,3,64", "2147483648,8,64"}) {
    RunOptions options;
    EXPECT_THAT([&] { run_option("--D1").set(options, text, "its name"); }, ThrowsMessage<Error>(HasSubstr("its name")))
        << text;
  }
}

TEST(CachegrindEngine, RefusesWhatOnlyTheNativeEngineHas) {
  for (const char* flag : {"--cpu", "--seed", "--region", "--wait-for-start", "--process", "--calls"}) {
    EXPECT_THAT([&] { run_cachegrind_engine(with({flag}), {}); },
                ThrowsMessage<Error>(HasSubstr(fmt::format("cannot honour {};", flag))));
  }
}

TEST(CachegrindEngine, CanRefuseWhatItHonoursOnlyInPart) {
  EXPECT_THAT([] { refuse_what_cachegrind_does_in_part(with({"--hermetic"})); },
              ThrowsMessage<Error>(HasSubstr("cannot honour --hermetic;")));
  EXPECT_NO_THROW(refuse_what_cachegrind_does_in_part(with({"--env", "--D1", "--branch-sim"})));
}

}  // namespace
}  // namespace whittle
