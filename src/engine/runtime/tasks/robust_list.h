#pragma once

#include <vector>

#include "engine/runtime/tasks/thread.h"

namespace whittle::engine {

struct RobustLock {
  Address word;
  bool inherits_priority;
};

/// Those that the thread has told the kernel that it holds, or is about to take or release.
std::vector<RobustLock> robust_locks_of(const Thread& thread);

}  // namespace whittle::engine
