#pragma once

#include <sys/types.h>

#include <chrono>
#include <random>
#include <set>
#include <span>
#include <vector>

#include "stopwatch/session.h"
#include "stopwatch/shared_files.h"

namespace whittle::stopwatch {

/// What a command was seen to do, in looks at random moments of its runs.
struct Conduct {
  size_t looks = 0;
  size_t looks_waiting = 0;   ///< None of its threads wanted the core.
  size_t looks_parallel = 0;  ///< Several did.
  bool left_core = false;
  bool discarded_children = false;
};

struct SharingObservations {
  bool could_look = true;
  std::vector<Conduct> conduct;  ///< Of each command.
  std::vector<ContestedFile> contested_files;
  double cache_bytes = 0;  ///< The size of the core's largest cache.
};

/// Watches commands on a shared core for what makes their CPU times misleading.
///
/// Wall time cannot tell whether a command sleeps, since it also waits for its turn on the core. Its threads' states
/// can, however busy the machine is.
class SharingWatch {
 public:
  /// A command that is running, and the process whose descendants it consists of.
  struct Subject {
    size_t command = 0;
    pid_t ancestor = 0;
  };

  SharingWatch(const std::vector<Contender>& contenders, int core);

  [[nodiscard]] std::chrono::milliseconds time_to_next_look() const;
  void look_if_due(std::span<const Subject> subjects);
  SharingObservations conclude();

 private:
  using Clock = std::chrono::steady_clock;

  void look_at(const Subject& subject);

  int core_;
  std::vector<Conduct> conduct_;
  SharedFiles files_;
  std::set<Path> inherited_files_;  ///< Our own, such as a log of the output, which every command may hold too.
  std::minstd_rand random_;
  Clock::time_point next_look_;
};

}  // namespace whittle::stopwatch
