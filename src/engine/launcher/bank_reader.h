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
  [[nodiscard]] bool is_kept(uint32_t phase) const;
  /// Calls `visit(counter, steps)` for each counter that is not zero.
  template <typename Visit>
  void read_bank(uint32_t bank, Visit visit) const;
  void credit(RunTotals& totals, const protocol::LeaseRecord& lease, const protocol::Totals& totals_after) const;
  /// "dump/outer/inner", with whichever of those there are.
  [[nodiscard]] std::string name_of(uint32_t phase, uint32_t region) const;

  const SharedArena& arena_;
  const uint32_t space_;
  const SpaceLog& log_;
};

}  // namespace whittle::launcher
