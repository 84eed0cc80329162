#pragma once

#include "engine/runtime/syscalls/call.h"

namespace whittle::engine {

/// `io_uring_enter` in a hermetic run, where a timeout in its extended argument follows the virtual clock.
long enter_ring_with_timeout(Call& call);

}  // namespace whittle::engine
