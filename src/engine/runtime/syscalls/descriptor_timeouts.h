#pragma once

// Timeouts that are not among a call's arguments, but belong to its descriptor: a socket's SO_RCVTIMEO and SO_SNDTIMEO,
// and a terminal's VTIME. The kernel is asked for them only after a call has given less than it waits for, so a call
// that succeeds pays nothing, and it does not matter who set them.

#include "engine/runtime/syscalls/call.h"

namespace whittle::engine {

/// For a hermetic run. If `result` shows that such a timeout has run out, this moves the virtual clock to its end.
/// `clock_before` is where the clock stood as the call began.
void follow_descriptor_timeout(Call& call, long result, int64_t clock_before);

}  // namespace whittle::engine
