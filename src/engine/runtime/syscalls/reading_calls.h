#pragma once

// Calls that read, where the descriptor is a source of random bytes, a timer or a queue of signals.

#include "engine/runtime/syscalls/call.h"

namespace whittle::engine {

long read_file(Call& call);
long read_vectors(Call& call);
long send_file(Call& call);
long splice_file(Call& call);

}  // namespace whittle::engine
