#pragma once

// Each thread has a stream of its own, so that what one draws does not depend on when another does.

#include "engine/runtime/thread.h"

namespace whittle::engine {

/// From the thread's stream in a hermetic run, else from the kernel.
void fill_randomly(Thread& thread, void* bytes, size_t size);
/// The start of a child's stream.
uint64_t split_random_stream(Thread& parent);

}  // namespace whittle::engine
