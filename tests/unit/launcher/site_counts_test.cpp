#include "engine/launcher/site_counts.h"

#include <gmock/gmock.h>

#include <map>
#include <random>

namespace whittle::launcher {
namespace {

/// Gives SiteCounts random blocks, and adds up the same counts one instruction at a time.
class Rewriting : public testing::TestWithParam<SiteCounts::Merging> {
 protected:
  /// A `mov` of `version`, then some instructions of two bytes. The last of them is left early once.
  void add_block(SiteCounts& counts, ObjectAddress start, uint32_t version) {
    std::vector<uint8_t> lengths{5};
    std::vector<uint8_t> bytes{0xb8};
    for (const int shift : {0, 8, 16, 24}) bytes.push_back(version >> shift);
    const auto times = static_cast<Count>(1 + (random_() % 3));
    instructions_[start] += times;
    for (size_t left = 1 + (random_() % 12); left > 0; --left) {
      const bool is_system_call = random_() % 4 == 0;
      const ObjectAddress where{start.object, start.address + bytes.size()};
      const Count ran = left == 1 ? times - 1 : times;
      if (ran > 0) instructions_[where] += ran;
      if (ran > 0 && is_system_call) system_calls_[where] += ran;
      lengths.push_back(2);
      bytes.push_back(is_system_call ? 0x0f : 0xb0);
      bytes.push_back(is_system_call ? 0x05 : random_());
    }
    counts.add({start.object, start.address + (bytes.size() - 2)},
               {std::span(lengths).last(1), std::span(bytes).last(2)}, {-1});
    counts.add(start, {lengths, bytes}, {times});
  }

  void add_moving_blocks(SiteCounts& counts, Index object, uint32_t blocks) {
    for (uint32_t block = 0; block < blocks; ++block) {
      add_block(counts, {object, FileAddress{random_() % buffer_bytes}}, block);
    }
  }

  /// The sites, whose counts by address it has checked.
  std::vector<Site> written(SiteCounts& counts) {
    constexpr std::array<Index, 2> swapped{1, 0};
    Profile profile{.events = {"Ir", "Sys"}};
    std::move(counts).write_to(profile, swapped, no_index);
    EXPECT_TRUE(std::ranges::is_sorted(profile.sites, {},
                                       [](const Site& site) { return std::pair(site.object, site.address); }));
    std::map<ObjectAddress, Count> instructions;
    std::map<ObjectAddress, Count> system_calls;
    for (size_t index = 0; index < profile.sites.size(); ++index) {
      Site& site = profile.sites[index];
      site.object = swapped[site.object];
      const std::span<const Count> costs = profile.site_costs[index];
      instructions[{site.object, site.address}] += costs[0];
      if (costs[1] != 0) system_calls[{site.object, site.address}] += costs[1];
    }
    EXPECT_TRUE(instructions == std::exchange(instructions_, {}));
    EXPECT_TRUE(system_calls == std::exchange(system_calls_, {}));
    return std::move(profile.sites);
  }

  static auto moves_in(const std::vector<Site>& sites, Index object) {
    return std::ranges::count_if(sites, [&](const Site& site) { return site.object == object && site.length == 5; });
  }

  static constexpr int buffer_bytes = 4096;

 private:
  std::mt19937 random_{1};
  std::map<ObjectAddress, Count> instructions_;
  std::map<ObjectAddress, Count> system_calls_;
};

TEST_P(Rewriting, ALittleKeepsASiteForEachVersion) {
  SiteCounts counts(GetParam());
  add_moving_blocks(counts, 0, 5000);
  EXPECT_EQ(moves_in(written(counts), 0), 5000);
}

TEST_P(Rewriting, OneBlockOftenLeavesTheOthersTheirVersions) {
  SiteCounts counts(GetParam());
  for (uint32_t version = 0; version < 100; ++version) add_block(counts, {0, FileAddress{buffer_bytes}}, version);
  add_moving_blocks(counts, 0, 1000);
  EXPECT_EQ(moves_in(written(counts), 0), 1001);
}

TEST_P(Rewriting, MuchFoldsThatObjectAlone) {
  for (const int batches : {1, 3}) {
    SiteCounts counts(GetParam());
    for (int batch = 0; batch < batches; ++batch) {
      counts.start_batch();
      add_moving_blocks(counts, 0, 30'000 / batches);
    }
    add_moving_blocks(counts, 1, 2000);
    const std::vector<Site> sites = written(counts);
    EXPECT_LE(moves_in(sites, 0), buffer_bytes);
    EXPECT_EQ(moves_in(sites, 1), 2000);
  }
}

TEST_P(Rewriting, CountsThatStoodApartStayFolded) {
  SiteCounts counts(GetParam());
  SiteCounts apart(SiteCounts::Merging::at_once);
  add_moving_blocks(counts, 0, 2000);
  add_moving_blocks(apart, 0, 30'000);
  counts.add_all(apart);
  EXPECT_LE(moves_in(written(counts), 0), buffer_bytes);
}

INSTANTIATE_TEST_SUITE_P(SiteCounts, Rewriting,
                         testing::Values(SiteCounts::Merging::with_earlier_batches, SiteCounts::Merging::at_once));

}  // namespace
}  // namespace whittle::launcher
