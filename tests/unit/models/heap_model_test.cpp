#include "engine/models/heap_model.h"

#include <gtest/gtest.h>

#include <map>
#include <random>

namespace whittle::models {
namespace {

// The plain model copies what is live by row at every peak.
TEST(HeapModel, KnowsThePeakAndWhatWasLiveAtIt) {
  constexpr uint32_t places = 9;
  for (unsigned seed = 0; seed < 20; ++seed) {
    std::mt19937 random(seed);
    protocol::HeapHeader header{};
    std::vector<protocol::HeapRow> rows(places);
    HeapModel model(header, rows, &std::abort);
    std::map<uint64_t, std::pair<uint32_t, int64_t>> blocks;
    std::map<uint32_t, int64_t> at_peak;
    int64_t peak = 0;
    for (int step = 0; step < 2000; ++step) {
      const uint64_t address = 16 * (1 + (random() % 300));
      if (random() % 2 == 0) {
        ASSERT_EQ(model.take_block(Address{address}).has_value(), blocks.erase(address) == 1);
        continue;
      }
      const auto [place, size] = blocks[address] = {1 + (random() % places), random() % 100};
      model.add_block(Address{address}, {static_cast<uint64_t>(size), model.row_for(HeapAction::allocate, {place})});
      std::map<uint32_t, int64_t> live;
      int64_t total = 0;
      for (const auto& [start, block] : blocks) {
        live[block.first] += block.second;
        total += block.second;
      }
      if (total >= peak) std::tie(peak, at_peak) = std::pair(total, live);
    }
    EXPECT_EQ(header.peak, peak);
    for (const protocol::HeapRow& row : rows) {
      const bool is_fresh = row.peak_number == header.peak_number;
      EXPECT_EQ(is_fresh ? row.counts.bytes_at_peak : row.counts.bytes_left, at_peak[row.path[0]]) << seed;
    }
  }
}

}  // namespace
}  // namespace whittle::models
