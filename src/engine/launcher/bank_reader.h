#pragma once

#include "engine/launcher/space_log.h"

namespace whittle::launcher {

/// Reads those of a space's banks whose counts are kept.
class BankReader {
 public:
  BankReader(const SharedArena& arena, uint32_t space, const SpaceLog& log) : arena_(arena), space_(space), log_(log) {}

  /// What the space has counted so far. Safe while it runs.
  Count instructions();
  /// Credits each lease's gain to its thread and region, and adds each bank to `sums`, counter by counter.
  void harvest(RunTotals& totals, std::span<int64_t> sums);

 private:
  /// Fills `counters_`, and returns what they come to.
  protocol::Totals read_bank(uint32_t bank);
  void credit(RunTotals& totals, const protocol::LeaseRecord& lease, const protocol::Totals& totals_after) const;
  void count_entries(RunTotals& totals, uint32_t phase) const;
  /// "dump/outer/inner", with whichever of those there are.
  [[nodiscard]] std::string name_of(uint32_t phase, uint32_t region) const;

  const SharedArena& arena_;
  const uint32_t space_;
  const SpaceLog& log_;
  std::vector<int64_t> counters_;
};

}  // namespace whittle::launcher
