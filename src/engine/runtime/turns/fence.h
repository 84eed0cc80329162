#pragma once

#include "engine/runtime/arena/shared_turns.h"
#include "engine/runtime/tasks/thread.h"

namespace whittle::engine {

/// Returns once the kernel has done what the fence names, and has told the parent of it.
void wait_at(Fence fence);

/// Follows the end of a process. It waits for the children that the kernel kills with that, and for theirs.
void wait_for_doomed(const Thread& thread);

}  // namespace whittle::engine
