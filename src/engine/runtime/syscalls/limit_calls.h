#pragma once

// A program that limits itself must not limit the runtime, which reserves gigabytes and writes files of its own. So the
// kernel never hears of a lower limit on memory, and memory/memory.h enforces that. It hears of the soft limit on the
// size of files, but keeps the hard one, so that the runtime can step over the soft one for a moment.

#include "engine/runtime/syscalls/call.h"

namespace whittle::engine {

long get_limit(Call& call);
long set_limit(Call& call);
long get_and_set_limit(Call& call);

}  // namespace whittle::engine
