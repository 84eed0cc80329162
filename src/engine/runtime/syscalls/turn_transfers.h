#pragma once

// Reading, writing and connecting, where tasks take turns. A descriptor is made non-blocking for the length of each
// try, which nobody can notice, as nobody else runs. One that is shared with the outside is polled instead.

#include "engine/runtime/syscalls/call.h"

namespace whittle::engine {

long try_to_receive(Call& call);
long try_to_send(Call& call);
long try_to_splice(Call& call);
long try_to_accept(Call& call);
long try_to_connect(Call& call);
long listen_in_turn(Call& call);
long make_node_in_turn(Call& call);
/// Opening a FIFO waits for its other end.
long try_to_open(Call& call);

}  // namespace whittle::engine
