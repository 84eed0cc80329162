#pragma once

#include "engine/runtime/tasks/thread.h"

namespace whittle::engine {

/// From the thread's own stream in a hermetic run, and else from the kernel.
void fill_randomly(Thread& thread, void* bytes, size_t size);

/// The same for the program's memory. Returns what `getrandom` would.
long fill_program_randomly(Thread& thread, Address place, uint64_t size);

}  // namespace whittle::engine
