#pragma once

// Clearing the code cache gives back the memory of dead translations, and lets the cache move.
//
// All other threads are paused outside translated code, where their counts are whole. The log then ends a generation:
// the launcher takes its banks and its code, and frees them. What is still in use is translated again as it runs, and
// counts into new banks. Regions, call paths and the simulated caches go on undisturbed.
//
// A thread that waits in a system call counts as paused, and is not woken. So whatever keeps a CacheAddress across a
// wait must check the cache's generation afterwards.

#include "engine/runtime/tasks/thread.h"

namespace whittle::engine {

/// For a cache that is full or mostly dead. It does nothing where another thread wants this one's attention first.
void clear_cache(Thread& thread);

/// Moves the cache if it is all that keeps the program from mapping this range, and if there is another place for it.
/// A mapping that `replaces` others needs no free range.
void make_way(Thread& thread, Address begin, uint64_t size, bool replaces);

}  // namespace whittle::engine
