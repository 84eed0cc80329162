#pragma once

#include <string>

#include "engine/runtime/counting/region_state.h"
#include "engine/runtime/tasks/limits.h"
#include "engine/runtime/tasks/signal_state.h"
#include "engine/runtime/tasks/virtual_state.h"

namespace whittle::engine {

struct ProcessIdentity {
  /// Unique in the run. After a fork or an exec it is the parent's, until the new process is announced.
  uint32_t id = protocol::no_number;
  int pid = 0;
  int virtual_pid = 0;
  std::string name;
  std::string command;
  std::string executable;
  uint32_t threads_started = 0;
  bool traced = false;  ///< It belongs to a debugger, so what it execs must run natively.
  /// Landlock would judge the runtime's files in place of the program's, so this too makes it exec natively.
  bool restricts_files = false;
  bool is_settled = false;  ///< Its counts are whole, because it is about to end or exec.

  void after_fork(const Clone& clone) {
    virtual_pid = clone.virtual_id;
    traced = false;
  }
  void carry_over(ExecArchive& archive) { archive.carry(id, virtual_pid); }
};

/// An address space has one process, and one more for each child of `vfork` or `clone(CLONE_VM)`. Such a child starts
/// as a copy too, so its parts are told of a fork. With several threads, they change only under the space lock.
struct Process {
  ProcessIdentity identity;
  SignalActions actions;
  ProcessCounting counting;
  ProcessTimers timers;
  ProcessLimits limits;

  WHITTLE_PARTS(identity, actions, counting, timers, limits)
};

}  // namespace whittle::engine
