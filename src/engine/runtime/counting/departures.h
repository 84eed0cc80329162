#pragma once

#include "engine/runtime/thread.h"

namespace whittle::engine {

/// Takes the thread out of a block at a place that has a mark: its registers and `pc` become the program's own, and
/// the block counts only as far as it ran.
void depart(Thread& thread, CacheAddress code);

}  // namespace whittle::engine
