#include <gmock/gmock.h>

#include <random>

#include "base/error.h"
#include "profile/validate.h"
#include "support/sample_arena.h"

namespace whittle::launcher {
namespace {

using namespace protocol;
using testing::ElementsAre;
using testing::FieldsAre;
using testing::HasSubstr;
using testing::ThrowsMessage;

/// The sample, with one value written over it.
template <typename Value>
std::vector<ArenaPiece> sample_with(uint64_t offset, Value value) {
  std::vector<ArenaPiece> pieces = sample_arena();
  append_fixed(pieces.emplace_back(ArenaPiece{offset}).bytes, value);
  return pieces;
}
template <typename Value>
std::vector<ArenaPiece> sample_with(uint32_t space, uint64_t offset, Value value) {
  return sample_with(space_offset(space) + offset, value);
}

constexpr uint64_t counter_offset(uint32_t bank, uint32_t counter) {
  return bank_offset(bank) + (counter * sizeof(int64_t));
}

TEST(Harvest, AForkedChildAddsToItsParentsCode) {
  const Profile profile = harvest(sample_arena());
  EXPECT_TRUE(profile.complete);
  std::vector<std::tuple<std::string, uint64_t, Count, Count, Count>> sites;
  for (size_t site = 0; site < profile.sites.size(); ++site) {
    const std::span<const Count> costs = profile.site_costs[site];
    sites.emplace_back(profile.objects[profile.sites[site].object].path, value(profile.sites[site].address), costs[0],
                       costs[1], costs[2]);
  }
  EXPECT_THAT(sites, ElementsAre(FieldsAre("[sample]", 0x1000, 16, 128, 0), FieldsAre("[sample]", 0x1002, 15, 0, 0),
                                 FieldsAre("[sample]", 0x1004, 15, 0, 0), FieldsAre("[sample]", 0x1006, 2, 0, 2),
                                 FieldsAre("[jit]", 0x2000, 1, 0, 0)));
  EXPECT_THAT(profile.threads, ElementsAre(Thread{"main", 0, 1, {31, 80, 1}}, Thread{"main", 1, 1, {18, 48, 1}}));
  EXPECT_THAT(profile.regions, ElementsAre(Region{"child's dump", 1, {18, 48, 1}}, Region{"inner", 2, {12, 32, 0}}));
  EXPECT_THAT(profile.system_calls, ElementsAre(SystemCall{"exit", 2}));
  EXPECT_THAT(profile.varying_inputs, ElementsAre(VaryingInput{InputKind::clock, "rdtsc", 1, 2}));
  EXPECT_THAT(profile.call_nodes, ElementsAre(whittle::CallNode{.site = 0, .calls = 1}));
}

TEST(Harvest, AProcessThatDidNotFinishMakesItIncomplete) {
  const Profile profile = harvest(sample_with(1, offsetof(SpaceHeader, state), SpaceHeader::running));
  EXPECT_FALSE(profile.complete);
  EXPECT_THAT(profile.warnings, ElementsAre(HasSubstr("1 process ended without notice")));
  EXPECT_THAT(profile.totals(), ElementsAre(49, 128, 2));
}

TEST(CrossCheck, EachWayOfDividingTheCostMustAddUp) {
  const auto disagrees = [](const char* text) { return ThrowsMessage<Error>(HasSubstr(text)); };
  const uint64_t cost_of_function = call_nodes_offset + call_node_bytes(sample_settings()) + sizeof(protocol::CallNode);
  EXPECT_THAT([&] { harvest(sample_with(1, cost_of_function, int64_t{17})); }, disagrees("48 by call path, 49 in all"));
  EXPECT_THAT([] { harvest(sample_with(counter_offset(0, 60), int64_t{2})); }, disagrees("Sys disagree (2 by address"));

  // The parent's counts of one block still add up, but the share of its region is below zero.
  std::vector<ArenaPiece> pieces = sample_with(counter_offset(1, fixed_counters), int64_t{-1});
  pieces.push_back(sample_with(counter_offset(0, fixed_counters), int64_t{11}).back());
  EXPECT_THAT([&] { harvest(pieces); }, disagrees("52 by region"));

  // Likewise for the child's thread.
  pieces = sample_with(counter_offset(2, fixed_counters), int64_t{-5});
  pieces.push_back(sample_with(counter_offset(0, fixed_counters), int64_t{16}).back());
  EXPECT_THAT([&] { harvest(pieces); }, disagrees("61 by thread"));
}

TEST(Damage, IsNamed) {
  const auto is_damaged = [](const char* text) { return ThrowsMessage<MalformedBytes>(HasSubstr(text)); };
  EXPECT_THAT([] { harvest(sample_with(0, log_offset + offsetof(Record, bytes), 0)); }, is_damaged("size of a record"));
  EXPECT_THAT([] { harvest(sample_with(0, offsetof(SpaceHeader, log_bytes), UINT64_MAX)); }, is_damaged("a record"));
  EXPECT_THAT([] { harvest(sample_with(1, offsetof(SpaceHeader, parent), 1)); }, is_damaged("parent"));
  EXPECT_THAT([] { harvest(sample_with(1, offsetof(SpaceHeader, parent_log_bytes), 4)); }, is_damaged("a record"));
  EXPECT_THAT([] { harvest(sample_with(1, offsetof(SpaceHeader, input_count), 97)); }, is_damaged("inputs"));
  EXPECT_THAT([] { harvest(sample_with(1, offsetof(SpaceHeader, call_nodes), UINT32_MAX)); }, is_damaged("call path"));
  EXPECT_THAT([] { harvest(sample_with(counter_offset(0, fixed_counters), int64_t{1} << 60)); },
              is_damaged("a counter"));
  EXPECT_THAT([] { harvest(sample_arena(), UINT32_MAX); }, is_damaged("number of processes"));
}

// Under `make test-sanitize` this also shows that nothing is read out of bounds.
TEST(Damage, AnywhereGivesAnErrorOrAValidProfile) {
  const std::vector<ArenaPiece> sample = sample_arena();
  std::mt19937 random(1);
  int refused = 0;
  for (int trial = 0; trial < 3000; ++trial) {
    std::vector<ArenaPiece> pieces = sample;
    std::string& bytes = pieces[random() % pieces.size()].bytes;
    const auto change = static_cast<char>(trial % 2 == 0 ? random() : 1U << (random() % 3));
    bytes[bytes.size() - 1 - (random() % std::min<size_t>(bytes.size(), 800))] ^= change;
    Profile profile;
    try {
      profile = harvest(pieces);
    } catch (const MalformedBytes&) {
      ++refused;
      continue;
    } catch (const Error&) {
      ++refused;
      continue;
    }
    EXPECT_NO_THROW(validate(with_names(profile))) << trial;
  }
  EXPECT_GT(refused, 1000);
}

TEST(LogReader, ReadsAcrossChunksAndOnlyAsFarAsItIsTold) {
  const SharedArena arena;
  const std::array<Record, 3> records = {
      {{RecordType::thread, 16}, {RecordType::padding, log_chunk_bytes - 16}, {RecordType::phase, 24}}};
  uint64_t position = 0;
  for (const Record& record : records) {
    arena.write(space_offset(0) + log_offset + position, std::as_bytes(std::span(&record, 1)));
    position += record.bytes;
  }
  LogReader reader(arena, 0);
  const auto types_before = [&](uint64_t end) {
    std::vector<RecordType> types;
    while (const auto record = reader.next(end)) types.push_back(record->type);
    return types;
  };
  EXPECT_THAT(types_before(16), ElementsAre(RecordType::thread));
  EXPECT_THAT(types_before(position), ElementsAre(RecordType::padding, RecordType::phase));
  EXPECT_EQ(reader.position(), position);
}

}  // namespace
}  // namespace whittle::launcher
