#pragma once

// Reading and writing, where tasks take turns. A descriptor is made non-blocking for the length of each
// try, which nobody can notice, as nobody else runs. One that is shared with the outside is polled instead.

#include "engine/runtime/syscalls/channels.h"

namespace whittle::engine {

long try_to_receive(Call& call);
long try_to_send(Call& call);
long try_to_splice(Call& call);
long try_to_send_file(Call& call);

/// Makes any call that waits until its first argument can be read.
long take_from(Call& call, Channel channel);

}  // namespace whittle::engine
