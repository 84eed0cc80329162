#pragma once

#include <map>
#include <set>
#include <vector>

#include "engine/runtime/memory/layout.h"
#include "engine/translate/hot/profile.h"
#include "engine/translate/translation.h"

namespace whittle::engine {

/// What one cache knows of its second tier. docs/internals/second-tier.md has the design.
struct SecondTier {
  explicit SecondTier(const Flavour& flavour) : profile(flavour) {}

  /// One fragment of hot code.
  struct Unit {
    uint32_t first_block;
    uint32_t blocks;
    uint32_t instructions;
    std::vector<uint32_t> joined;  ///< The earlier units that it jumps into.
    /// It is left by unforeseen edges too often, or serves one that is. It stays valid, but is to be replaced.
    bool is_retired = false;
  };

  /// Null for a block of the first tier.
  Unit* unit_with(uint32_t block) {
    const auto after = std::ranges::upper_bound(units, block, {}, &Unit::first_block);
    return after != units.begin() && block - after[-1].first_block < after[-1].blocks ? &after[-1] : nullptr;
  }

  [[nodiscard]] bool depends_on(AddressRange range) const {
    return std::ranges::any_of(mappings_used.upper_bound(range.begin), mappings_used.end(),
                               [&](const auto& used) { return used.second < range.end; });
  }
  /// For when no thread will enter them again.
  void forget_units() {
    for (Unit& unit : units) unit.is_retired = true;
    has_landing = {};
    calls.clear();
    mappings_used.clear();
    guessed_targets.clear();
  }

  HotProfile profile;
  std::vector<Unit> units;
  models::FlatMap<uint32_t> latest_units;  ///< By the address of each block that is not inlined.
  models::FlatMap<bool> has_landing;       ///< By return address. No copy in the first tier may hide that landing.
  std::vector<LooseBranch> calls;          ///< From units to other fragments.

  // If any of these change, all units must go.
  std::map<Address, Address> mappings_used;  ///< From the end of each to its beginning.
  std::set<Address> guessed_targets;

  std::vector<protocol::EarlyExitRecord> early_exits;  ///< Of both tiers.
  std::set<uint32_t> pages_with_blocks;                ///< Of the pieces whose blocks the launcher has shown.

  // The counters as they were when they were last read.
  uint32_t bank = protocol::no_number;
  std::vector<int64_t> counters_read;
};

}  // namespace whittle::engine
