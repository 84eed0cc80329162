#pragma once

#include "engine/launcher/code_counts.h"
#include "engine/launcher/shared_arena.h"

namespace whittle::launcher {

/// What some banks have counted, by whom and in which region.
struct Gains {
  struct Earner {
    uint32_t process;
    uint32_t thread;
    std::string region;

    auto operator<=>(const Earner&) const = default;
  };
  struct Gain {
    protocol::Totals totals{};
    Count entries = 0;
  };

  std::map<Earner, Gain> by_earner;
  std::map<uint32_t, Count> system_calls;  ///< By number.
  std::map<std::string, SiteCounts> sites_by_region;
};

/// Reads one generation's banks.
class BankReader {
 public:
  BankReader(const SharedArena& arena, const Generation& generation) : arena_(arena), generation_(generation) {}

  /// What the bank has counted so far. Safe while it is in use.
  [[nodiscard]] Count instructions(uint32_t bank) const;
  /// Adds each lease's gain to `gains`, but not its sites. Returns the counters that are not zero.
  std::vector<CounterSteps> read(uint32_t bank, Gains& gains) const;
  /// Appends those of them that are not in stored code.
  void add_unstored_counters(uint32_t bank, std::vector<CounterSteps>& list) const;

 private:
  /// Calls `visit(counter, steps)` for each counter that is not zero.
  template <typename Visit>
  void for_each_counter(uint32_t bank, Visit visit) const;

  const SharedArena& arena_;
  const Generation& generation_;
};

}  // namespace whittle::launcher
