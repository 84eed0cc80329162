#pragma once

#include <sys/types.h>

#include <set>

#include "base/files.h"

namespace whittle::stopwatch {

/// What some processes were doing at one moment.
struct TreeSnapshot {
  size_t live_threads = 0;
  size_t runnable_threads = 0;  ///< These are on a core, or in the queue for one.
  bool may_leave_core = false;
  bool discards_children = false;  ///< A parent ignores SIGCHLD, so its children's CPU time is added to nobody's.
  std::set<Path> files_open_for_writing;
};

/// Whether /proc lists each thread's children. Every snapshot is empty if it does not.
bool can_see_descendants();

/// Looks at all descendants of `ancestor`, which should be confined to `core`.
TreeSnapshot snapshot_descendants(pid_t ancestor, int core);

/// The regular files that a process has open for writing.
std::set<Path> files_open_for_writing(pid_t process);

}  // namespace whittle::stopwatch
