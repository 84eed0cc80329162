#pragma once

#include "engine/runtime/tasks/thread.h"

namespace whittle::engine {

/// Takes the thread out of a block at a place that has a mark. Its registers and `pc` become the program's own, and the
/// block counts only as far as it ran.
void leave_block_early(Thread& thread, CacheAddress code);

/// The same for a thread that has taken its block's branch, and run out of fuel.
void leave_block_at_tick(Thread& thread, const CacheExit& exit);

/// The same for a service that is to be done again, whose block has gone in a clearing of the cache.
void take_back_service(Thread& thread, const CacheExit& exit);

/// Whether the thread is at the first instruction of a function that the call tree has open, as after a loop to there.
bool is_at_start_of_open_call(Thread& thread);

}  // namespace whittle::engine
