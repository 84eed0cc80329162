#include <gtest/gtest.h>

#include <list>
#include <map>
#include <random>

#include "engine/models/trace_player.h"
#include "unit/models/heap_memory.h"

namespace whittle::models {
namespace {

using protocol::CacheGeometry;

/// The model as Cachegrind's manual states it, with a list for each set.
class PlainCache {
 public:
  explicit PlainCache(CacheGeometry geometry) : geometry_(geometry) {}

  bool misses(Address address, unsigned size) {
    bool missed = false;
    for (uint64_t line = value(address) / geometry_.line_bytes;
         line <= (value(address) + size - 1) / geometry_.line_bytes; ++line) {
      std::list<uint64_t>& set = sets_[line % geometry_.sets()];
      missed |= set.remove(line) == 0;
      set.push_front(line);
      if (set.size() > geometry_.ways) set.pop_back();
    }
    return missed;
  }

 private:
  CacheGeometry geometry_;
  std::map<uint64_t, std::list<uint64_t>> sets_;
};

constexpr std::array<CacheGeometry, 6> geometries = {
    {{32768, 8, 64}, {128, 2, 16}, {64, 4, 16}, {1024, 1, 32}, {1536, 3, 128}, {1U << 20, 2, 16}}};

/// Few enough lines to be hit often, many of which want the same set or the same cell.
Address crowded_address(std::mt19937& random, CacheGeometry geometry) {
  const uint64_t cells_span =
      uint64_t{CellTable::for_data(geometry).mask + sizeof(Cell)} / sizeof(Cell) * geometry.line_bytes;
  return Address{((random() % 3) * cells_span) + ((random() % 4) * geometry.sets() * geometry.line_bytes) +
                 (random() % (3 * geometry.line_bytes))};
}

TEST(Caches, BothLevelsMissJustWhereAPlainModelDoes) {
  for (const CacheGeometry geometry : geometries) {
    SCOPED_TRACE(geometry.size_bytes);
    HeapMemory memory;
    FirstLevel first({.i1 = geometry, .d1 = geometry}, memory);
    LastLevel last(geometry, memory);
    std::mt19937 random(1);
    for (int life = 0; life < 2; ++life) {
      PlainCache data(geometry);
      PlainCache code(geometry);
      int misses = 0;
      for (int access = 0; access < 10'000; ++access) {
        const Address address = crowded_address(random, geometry);
        const unsigned size = 1U << (random() % 7);
        if (random() % 4 == 0) {
          ASSERT_EQ(first.code_misses(address, size), code.misses(address, size)) << access;
          ASSERT_TRUE(first.has_code(address + (size - 1)));
          continue;
        }
        const bool expected = data.misses(address, size);
        misses += expected ? 1 : 0;
        ASSERT_EQ(first.data_misses(address, size), expected) << access;
        ASSERT_EQ(last.misses(address, size), expected) << access;
      }
      EXPECT_GT(misses, 100);
      EXPECT_LT(misses, 7400);
      first.clear();
      last.clear();
    }
  }
}

// Half way through, a wild address moves the cache to its table of wide tags.
TEST(Caches, TheLastLevelPlaysATraceAsAPlainModelWould) {
  for (const CacheGeometry geometry : {CacheGeometry{4096, 16, 64}, {1536, 12, 32}, {64, 4, 16}, {1536, 3, 128}}) {
    HeapMemory memory;
    LastLevel last(geometry, memory);
    std::mt19937 random(3);
    for (int life = 0; life < 2; ++life) {
      constexpr size_t count = 4000;
      PlainCache plain(geometry);
      std::vector<trace::Entry> entries;
      std::vector<int64_t> expected;
      for (uint32_t each = 0; each < count; ++each) {
        const uint64_t wild = each > count / 2 && random() % 8 == 0 ? uint64_t{1} << 62 : 0;
        const uint64_t address = wild + (random() % (2 * geometry.size_bytes));
        const unsigned size = 1U << (random() % 5);
        entries.push_back({address, trace::access_tag(2 * each, size)});
        expected.insert(expected.end(), {1, plain.misses(Address{address}, size) ? 1 : 0});
      }
      entries.resize(count + 32, {0, trace::tag(trace::Kind::branch)});
      std::vector<int64_t> counters(expected.size());
      EXPECT_EQ(last.play(entries.data(), &entries[count + 1], counters.data()), &entries[count]);
      EXPECT_EQ(counters, expected) << geometry.ways << " ways";
      last.clear();
    }
  }
}

// The player skips the iterations that are sure to hit. The plain model makes every access.
TEST(Caches, AStringCostsWhatItsAccessesWouldOneByOne) {
  for (const CacheGeometry geometry : geometries) {
    HeapMemory memory;
    TracePlayer player({.cache_sim = true, .i1 = geometry, .d1 = geometry}, memory, {});
    PlainCache first(geometry);
    PlainCache last(protocol::usual_last_level);
    std::array<int64_t, 6> counters{};
    std::array<int64_t, 6> expected{};
    std::mt19937 random(2);
    for (int string = 0; string < 300; ++string) {
      const auto size = static_cast<uint8_t>(1 << (random() % 4));
      const int64_t step = random() % 4 == 0 ? -size : size;
      const int64_t count = random() % 200;
      const std::array starts = {crowded_address(random, geometry) + 4096, crowded_address(random, geometry) + 4096};
      for (int64_t element = 0; element < count; ++element) {
        for (size_t side = 0; side < starts.size(); ++side) {
          const Address address = starts[side] + (element * step);
          const bool missed = first.misses(address, size);
          ++expected[3 * side];
          expected[(3 * side) + 1] += missed ? 1 : 0;
          expected[(3 * side) + 2] += missed && last.misses(address, size) ? 1 : 0;
        }
      }
      const trace::StringTag tag{size, trace::StringTag::through_rsi, trace::StringTag::through_rdi};
      const std::array<trace::Entry, 4> entries = {
          {{value(starts[0]), trace::tag(trace::Kind::string_start)},
           {value(starts[1]), std::bit_cast<uint32_t>(tag)},
           {value(starts[0] + (count * step)), trace::tag(trace::Kind::string_end)},
           {value(starts[1] + (count * step)), 0}}};
      player.play(entries, {.counters = counters.data()}, {});
      ASSERT_EQ(counters, expected) << geometry.size_bytes << ' ' << string;
    }
  }
}

TEST(BranchPredictor, LearnsAShortPatternAndTheLastTarget) {
  BranchPredictor predictor;
  int late_misses = 0;
  for (int round = 0; round < 400; ++round) {
    const bool missed = predictor.mispredicts_conditional(0x1234, round % 4 != 3);
    late_misses += missed && round >= 100 ? 1 : 0;
  }
  EXPECT_EQ(late_misses, 0);
  EXPECT_TRUE(predictor.mispredicts_conditional(0x1234, false));

  EXPECT_TRUE(predictor.mispredicts_indirect(0x10, 0x500));
  EXPECT_FALSE(predictor.mispredicts_indirect(0x10, 0x500));
  EXPECT_TRUE(predictor.mispredicts_indirect(0x10 + 512, 0x600));
  EXPECT_TRUE(predictor.mispredicts_indirect(0x10, 0x500));
}

}  // namespace
}  // namespace whittle::models
