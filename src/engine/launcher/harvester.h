#pragma once

#include <map>

#include "engine/launcher/space_log.h"

namespace whittle::launcher {

/// Takes in each address space as it finishes, so that memory follows the processes alive and not those that ever ran.
class Harvester {
 public:
  explicit Harvester(const SharedArena& arena) : arena_(arena), totals_(arena.header().settings) {}

  void harvest_finished();
  Count instructions_so_far();
  /// Whether a process that has not finished is still there.
  bool any_alive();

  /// Takes all that is left, as it stands, and says in the profile if that is not everything.
  void finish(EngineRun& run);

 private:
  void discover();
  [[nodiscard]] bool is_needed(uint32_t number) const;
  void harvest(uint32_t number);

  const SharedArena& arena_;
  RunTotals totals_;
  std::map<uint32_t, SpaceLog> waiting_;
  uint32_t known_ = 0;
};

}  // namespace whittle::launcher
