#pragma once

// In a hermetic run, the command's standard streams answer as pipes do, whatever they are.

#include "engine/runtime/syscalls/call.h"

namespace whittle::engine {

long watch_descriptor(Call& call);
long map_unless_stream(Call& call);

// For the handlers of other families, once they have found that the descriptor is a standard stream.
long describe_stream(Call& call);
long describe_system_of_stream(Call& call);
long control_stream_flags(Call& call);
long control_stream_device(Call& call);

}  // namespace whittle::engine
