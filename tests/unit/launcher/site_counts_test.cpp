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

/// Blocks start and end anywhere in a stretch of code, in any batch, and a few come from another version of it.
TEST_P(Rewriting, OverlappingBlocksAddUpByInstruction) {
  struct Instruction {
    std::vector<uint8_t> bytes;
    bool is_branch = false;
    bool is_system_call = false;
  };
  const std::vector<Instruction> choices{{{0x90}},
                                         {{0x48, 0x89, 0xc7}},
                                         {{0x0f, 0xb6, 0xc0}},
                                         {{0x66, 0x66, 0x66, 0x66, 0x66, 0x66, 0x2e, 0x0f, 0x1f, 0x84, 1, 2, 3, 4, 5}},
                                         {{0x74, 0x05}, true},
                                         {{0xe3, 0x05}, true},
                                         {{0x0f, 0x85, 1, 0, 0, 0}, true},
                                         {{0x3e, 0x48, 0x0f, 0x85, 1, 0, 0, 0}, true},
                                         {{0x0f, 0x05}, false, true},
                                         {{0x48, 0x0f, 0x05}, false, true}};
  std::mt19937 random(2);
  for (int round = 0; round < 100; ++round) {
    std::array<std::vector<size_t>, 2> versions;
    for (std::vector<size_t>& version : versions) {
      for (int left = 300; left > 0; --left) version.push_back(random() % choices.size());
    }
    SiteCounts counts(GetParam());
    std::map<std::tuple<Index, FileAddress, std::vector<uint8_t>, size_t>, Passages> expected;
    for (int block = 0; block < 150; ++block) {
      if (random() % 50 == 0) counts.start_batch();
      const std::vector<size_t>& version = versions[random() % 20 == 0 ? 1 : 0];
      const size_t first = random() % (version.size() - 8);
      const size_t end = first + 1 + (random() % 8);
      ObjectAddress start{static_cast<Index>(random() % 2), FileAddress{4096}};
      for (size_t earlier = 0; earlier < first; ++earlier) start.address += choices[version[earlier]].bytes.size();
      const Passages passages{static_cast<Count>(random() % 30) - 1, static_cast<Count>(random() % 5)};
      std::vector<uint8_t> lengths;
      std::vector<uint8_t> bytes;
      for (size_t each = first; each < end; ++each) {
        const std::vector<uint8_t>& instruction = choices[version[each]].bytes;
        expected[{start.object, start.address + bytes.size(), instruction, version[each]}] +=
            {passages.times, each + 1 == end ? passages.falls : 0};
        lengths.push_back(instruction.size());
        bytes.insert(bytes.end(), instruction.begin(), instruction.end());
      }
      counts.add(start, {lengths, bytes}, passages);
    }

    Profile wanted{.site_costs = CostTable(2), .branches = std::vector<Branch>()};
    for (const auto& [key, passages] : expected) {
      const auto& [object, address, bytes, choice] = key;
      if (passages.times <= 0) continue;
      if (choices[choice].is_branch) {
        const Count taken = std::max<Count>(passages.times - passages.falls, 0);
        wanted.branches->push_back({static_cast<Index>(wanted.sites.size()), taken});
      }
      wanted.sites.push_back({.address = address, .object = object, .length = static_cast<uint8_t>(bytes.size())});
      std::ranges::copy(bytes, wanted.sites.back().bytes.begin());
      const std::span<Count> costs = wanted.site_costs.add_row();
      costs[0] = passages.times;
      costs[1] = choices[choice].is_system_call ? passages.times : 0;
    }
    Profile profile{.events = {"Ir", "Sys"}};
    std::move(counts).write_to(profile, std::array<Index, 2>{0, 1}, no_index);
    ASSERT_TRUE(profile.sites == wanted.sites) << "round " << round;
    ASSERT_TRUE(profile.site_costs == wanted.site_costs) << "round " << round;
    ASSERT_TRUE(profile.branches == wanted.branches) << "round " << round;
  }
}

INSTANTIATE_TEST_SUITE_P(SiteCounts, Rewriting,
                         testing::Values(SiteCounts::Merging::with_earlier_batches, SiteCounts::Merging::at_once));

}  // namespace
}  // namespace whittle::launcher
