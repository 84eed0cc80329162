#pragma once

#include <map>

#include "engine/launcher/watched_space.h"

namespace whittle::launcher {

/// Takes in each address space as it finishes, so that memory follows the processes alive and not those that ever ran.
/// Each function throws MalformedBytes where the arena is damaged.
class Harvester {
 public:
  /// `settings` are the launcher's own, and not the arena's copy.
  Harvester(const SharedArena& arena, const protocol::Settings& settings) : arena_(arena), totals_(settings) {}

  /// For `whittle valgrind`. Comes before all else.
  void keep_stretches() { totals_.keep_stretches(); }

  Shelves& shelves() { return totals_.shelves; }

  void harvest_finished();
  Count instructions_so_far();
  /// Whether a process that has not finished is still there.
  bool any_alive();

  /// Takes all that is left, as it stands, and says in the profile if that is not everything.
  void finish(EngineRun& run);

 private:
  /// Brings the list of spaces, and each one's status, up to date.
  void look();
  void follow(WatchedSpace& space);

  const SharedArena& arena_;
  RunTotals totals_;
  std::map<uint32_t, WatchedSpace> waiting_;  ///< By number, so a parent comes before its children.
  uint32_t known_ = 0;
};

}  // namespace whittle::launcher
