#pragma once

// A hermetic run has one table of real IDs, and those of a second PID namespace would clash in it. So these calls end
// the run where they make or join one.

#include "engine/runtime/syscalls/call.h"

namespace whittle::engine {

long clone_within_namespace(Call& call);
long unshare_within_namespace(Call& call);
long join_namespace(Call& call);

}  // namespace whittle::engine
