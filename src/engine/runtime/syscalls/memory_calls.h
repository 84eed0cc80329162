#pragma once

// Calls that change the program's memory. memory/memory.h does the work.

#include "engine/runtime/syscalls/call.h"

namespace whittle::engine {

long map_memory(Call& call);
long unmap_memory(Call& call);
long protect_memory(Call& call);
long protect_memory_with_key(Call& call);
long remap_memory(Call& call);
long set_break(Call& call);
long attach_shared_memory(Call& call);
long detach_shared_memory(Call& call);
long advise_on_memory(Call& call);
long lock_all_memory(Call& call);

}  // namespace whittle::engine
