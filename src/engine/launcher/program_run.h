#pragma once

// A run's counts as `whittle valgrind` needs them. protocol/valgrind_settings.h describes stretches.

#include <string>
#include <vector>

#include "profile/profile.h"

namespace whittle {

struct Stretch {
  /// Stands for whichever phase was the process's last.
  static constexpr uint32_t last_phase = UINT32_MAX;

  uint32_t phase = 0;  ///< Later phases have higher numbers.
  uint32_t thread = 0;
  Case own;       ///< Its sites are those of the whole run.
  Profile calls;  ///< Has only the tables of calls, whose nodes have no function yet.
};

/// A request to dump or to zero the counts.
struct PhaseEnd {
  uint32_t phase = 0;
  uint32_t thread = 0;  ///< The one that asked.
  bool zeroes = false;
  std::string label;
};

/// One process, from its fork or exec until it ended or made an exec.
struct ProgramRun {
  int64_t pid = 0;
  int64_t parent_pid = 0;  ///< 0 for the command's own process.
  std::string command;
  uint32_t threads = 0;
  bool began_by_fork = false;
  bool ended_by_exec = false;
  std::vector<PhaseEnd> phase_ends;  ///< In order.
  std::vector<Stretch> stretches;    ///< In order of phase.
};

}  // namespace whittle
