#pragma once

// Addresses and messages of sockets. A message may name one of the runtime's own descriptors. In a hermetic run its
// credentials hold a virtual ID, and so may the path in an address.

#include "engine/runtime/syscalls/call.h"

namespace whittle::engine {

long send_message(Call& call);
long send_messages(Call& call);

// Only for a hermetic run.
long use_socket_address(Call& call);
long send_to_address(Call& call);
long receive_message(Call& call);
long receive_messages(Call& call);

}  // namespace whittle::engine
