#pragma once

// Making connections, where tasks take turns. The kernel picks ports at random. A client's port is of no use to anyone,
// so the program is shown one that repeats. A server's must be the real one, for the outside to reach it.

#include "engine/runtime/syscalls/call.h"

namespace whittle::engine {

long bind_in_turn(Call& call);
long listen_in_turn(Call& call);
long try_to_accept(Call& call);
long try_to_connect(Call& call);
/// `getsockname` and `getpeername`.
long name_socket_in_turn(Call& call);

}  // namespace whittle::engine
