#pragma once

// Opening a FIFO waits for its other end, so where tasks take turns every open must ask whether its file is one.

#include "engine/runtime/syscalls/call.h"

namespace whittle::engine {

long make_node_in_turn(Call& call);
long try_to_open(Call& call);

}  // namespace whittle::engine
