#pragma once

#include "engine/runtime/arena/shared_turns.h"

namespace whittle::engine {

/// Returns once the kernel has done what the fence names, and has told the parent of it.
void wait_at(Fence fence);

}  // namespace whittle::engine
