#pragma once

// Calls that wait. The waits really happen, in a hermetic run too, since what they wait for may be outside the run.
// There, one that runs out moves the virtual clock to its end, and a deadline on that clock becomes one as far ahead on
// the real clock.

#include "engine/runtime/syscalls/call.h"

namespace whittle::engine {

struct Timeout {
  Argument form;
  size_t position;
  int clock = CLOCK_REALTIME;  ///< Of a deadline.
};

/// `Call::run`, for a hermetic handler whose call has a timeout that depends on its other arguments.
long run_with_timeout(Call& call, const Timeout& timeout);

/// `poll` and `ppoll`, whose array may name one of the runtime's own descriptors.
long poll_descriptors(Call& call);
/// `select` and `pselect6`, whose sets may too.
long select_descriptors(Call& call);
/// `io_uring_enter`, whose flags say where its mask is.
long enter_ring(Call& call);

}  // namespace whittle::engine
