#pragma once

// Waiting for several descriptors at once, where tasks take turns.

#include "engine/runtime/syscalls/call.h"

namespace whittle::engine {

long try_to_poll(Call& call);
long try_to_select(Call& call);
long try_to_take_events(Call& call);
/// `epoll_ctl`. A wait for events can be ended from as far away as anything that has ever been watched.
long note_what_is_watched(Call& call);

}  // namespace whittle::engine
