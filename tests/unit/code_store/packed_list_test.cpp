#include "engine/translate/packed_list.h"

#include <gmock/gmock.h>

#include <random>

namespace whittle::engine {
namespace {

using Record = std::array<uint32_t, 6>;

TEST(PackedList, GivesBackEveryRecordFromBeforeTheKey) {
  std::mt19937 random(1);
  for (int trial = 0; trial < 200; ++trial) {
    std::vector<Record> records(random() % 150);
    Record record{};
    for (Record& each : records) {
      constexpr std::array<uint32_t, 8> steps = {0, 0, 1, 127, 128, 70'000, -127U, -128U};
      record[0] += steps[random() % (trial % 2 == 0 ? 3 : 6)];
      for (uint32_t& word : std::span(record).subspan(1)) word += steps[random() % steps.size()];
      each = record;
    }
    const std::vector<uint8_t> packed = PackedList<Record>::pack(records);
    const auto key = static_cast<uint32_t>(random() % (record[0] + 2));
    std::vector<Record> seen;
    PackedList<Record>(packed).visit_from(key, [&](const Record& each) {
      seen.push_back(each);
      return true;
    });
    ASSERT_TRUE(std::ranges::equal(seen, std::span(records).last(seen.size())));
    ASSERT_TRUE(seen.size() == records.size() || seen.front()[0] < key);
    ASSERT_LE(std::ranges::count_if(seen, [&](const Record& each) { return each[0] < key; }), 32);
  }
}

}  // namespace
}  // namespace whittle::engine
