#include "engine/store/lessons.h"

#include <gmock/gmock.h>

#include <bitset>
#include <random>

namespace whittle::engine {
namespace {

using Bytes = std::bitset<64>;

Lessons random_lessons(std::mt19937& random, Bytes& covered) {
  Lessons lessons;
  for (auto left = random() % 12; left > 0; --left) {
    const auto begin = static_cast<uint32_t>(random() % 56);
    const auto end = static_cast<uint32_t>(begin + 1 + (random() % 8));
    lessons.add({begin, end});
    for (uint32_t offset = begin; offset < end; ++offset) covered.set(offset);
  }
  lessons.settle();
  return lessons;
}

Bytes bytes_in(const Lessons& lessons) {
  Bytes covered;
  for (const auto [begin, end] : lessons.stretches()) {
    EXPECT_TRUE(begin == 0 || !covered[begin - 1]);
    for (uint32_t offset = begin; offset < end; ++offset) covered.set(offset);
  }
  return covered;
}

TEST(Lessons, BehaveAsSetsOfBytes) {
  std::mt19937 random(1);
  int included = 0;
  for (int trial = 0; trial < 2000; ++trial) {
    Bytes first_bytes;
    Bytes second_bytes;
    Lessons first = random_lessons(random, first_bytes);
    const Lessons second = random_lessons(random, second_bytes);
    ASSERT_EQ(first.includes(second), (second_bytes & ~first_bytes).none());
    included += first.includes(second) ? 1 : 0;
    first.add(second);
    first.settle();
    ASSERT_EQ(bytes_in(Lessons(ByteReader(first.bytes()))), first_bytes | second_bytes);
  }
  EXPECT_GT(included, 100);
}

TEST(Lessons, AnotherWayToArriveIsNews) {
  Lessons known;
  known.add(8, Arrival::by_call);
  Lessons seen = known;
  EXPECT_TRUE(known.includes(seen));
  seen.add(8, Arrival::by_indirect_call);
  seen.settle();
  EXPECT_FALSE(known.includes(seen));
}

TEST(Lessons, AListThatIsCutShortIsRefused) {
  Lessons lessons;
  lessons.add({1, 2});
  const std::string bytes = lessons.bytes();
  EXPECT_THROW(Lessons(ByteReader(std::string_view(bytes).substr(0, bytes.size() - 1))), MalformedBytes);
}

}  // namespace
}  // namespace whittle::engine
