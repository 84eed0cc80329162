#pragma once

// A hermetic run's messages over Unix sockets, whose credentials hold a process's ID.

#include "engine/runtime/syscalls/call.h"

namespace whittle::engine {

long send_message(Call& call);
long send_messages(Call& call);
long receive_message(Call& call);
long receive_messages(Call& call);

}  // namespace whittle::engine
