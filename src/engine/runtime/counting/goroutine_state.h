#pragma once

// What the runtime keeps of a Go program's goroutines. metering/goroutines.h acts on it.

#include <map>
#include <optional>
#include <vector>

#include "engine/models/call_tree.h"
#include "engine/runtime/counting/region_state.h"

namespace whittle::engine {

/// The open calls of code that is not running.
struct SuspendedCalls {
  std::vector<OpenRegion> regions;
  models::CallTree::Path path;
  AddressRange stack;  ///< Where the goroutine's stack was when it stopped.
};

struct Goroutine {
  Address g{};  ///< Go's own record of it.
  bool works_in_background = false;
  std::optional<SuspendedCalls> preempted;  ///< Its own calls, while it is in the one that a signal has forced on it.
  uint64_t preempted_call_site = 0;
};

struct ThreadGoroutine : KeptByFork, NotInherited, EndedByExec {
  struct Interruption {
    Address signal_frame;
    Address pc;
    SuspendedCalls calls;
  };

  Goroutine running;  ///< Its `g` is null in the scheduler, and on a thread that has never run Go.
  bool is_in_scheduler = false;
  size_t regions_before_scheduler = 0;
  std::optional<Interruption> interruption;  ///< While the thread is in Go's signal handler.

  [[nodiscard]] bool has_run_go() const { return is_in_scheduler || running.g != Address::null; }
  /// Whether the clock and the other threads, rather than the program, decide how much of this work there is.
  [[nodiscard]] bool does_housekeeping() const {
    return is_in_scheduler || interruption || running.preempted || running.works_in_background;
  }
};

struct StoppedGoroutines : EndedByExec {
  struct Stopped {
    Goroutine goroutine;
    SuspendedCalls calls;
  };
  std::map<Address, Stopped> by_g;

  /// Go's scheduler does not survive a fork.
  void after_fork(const Clone& /*clone*/) { by_g.clear(); }
};

}  // namespace whittle::engine
