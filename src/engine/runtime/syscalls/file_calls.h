#pragma once

// Calls that open or describe a file.

#include "engine/runtime/syscalls/call.h"

namespace whittle::engine {

long open_file(Call& call);
long overwrite_file(Call& call);
long read_link(Call& call);

// Only for a hermetic run.
long describe_file(Call& call);
long describe_file_system(Call& call);
long set_file_seconds(Call& call);
long set_file_microseconds(Call& call);
long set_file_times(Call& call);

}  // namespace whittle::engine
