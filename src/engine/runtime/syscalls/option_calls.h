#pragma once

// Options by which a process changes how the kernel treats it, where the kernel would apply them to the runtime
// instead.

#include "engine/runtime/syscalls/call.h"

namespace whittle::engine {

long set_personality(Call& call);
long set_process_option(Call& call);

}  // namespace whittle::engine
