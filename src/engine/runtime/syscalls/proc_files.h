#pragma once

// The contents of the files under /proc that would show the runtime in place of the program, or real IDs.

#include <string>

#include "engine/runtime/tasks/thread.h"

namespace whittle::engine {

/// Turns the kernel's content of a file into the program's.
using Rewrite = std::string (*)(const Thread& thread, std::string_view content);

/// For a whole path with real IDs. Null where the kernel's own file is right.
Rewrite rewrite_for(const Thread& thread, std::string_view path);

}  // namespace whittle::engine
