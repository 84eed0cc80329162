#pragma once

#include "engine/runtime/tasks/thread.h"

namespace whittle::engine {

/// Takes the thread out of a block at a place that has a mark. Its registers and `pc` become the program's own, and the
/// block counts only as far as it ran.
void leave_block_early(Thread& thread, CacheAddress code);

}  // namespace whittle::engine
