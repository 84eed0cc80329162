#pragma once

// Calls that list a directory. A hermetic run sorts it by name, since a file system's own order depends on its hash
// seed.

#include "engine/runtime/syscalls/call.h"

namespace whittle::engine {

long list_directory(Call& call);
long list_directory_in_old_style(Call& call);

}  // namespace whittle::engine
