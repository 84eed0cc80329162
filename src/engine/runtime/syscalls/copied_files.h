#pragma once

// Where a file of /proc or /sys would show the runtime, real IDs or the real machine, the program gets a copy in memory
// with other content. The kernel writes such a file anew whenever it is read from its start, and the copy follows.

#include "engine/runtime/syscalls/call.h"

namespace whittle::engine {

/// For a call that opens the file at this whole path. Nothing where the kernel's own file is right.
std::optional<long> open_copy(Call& call, const std::string& path);

/// For any of the calls that read, once its descriptor is known to be a copy.
long read_copy(Call& call);

long seek_in_file(Call& call);

}  // namespace whittle::engine
