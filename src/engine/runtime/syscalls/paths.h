#pragma once

#include <string>

#include "engine/runtime/syscalls/call.h"

namespace whittle::engine {

/// If the path at `position` leads into /proc or /sys, fills in `path`, and gives the kernel one that shows the
/// program: it has real IDs, and the link to the process's executable becomes the program's own file.
void resolve_path(Call& call, size_t position, SystemPath& path);

/// 0 for a call that opens nothing.
int flags_of_open(const Call& call);

/// What follows /proc/self/, or any other spelling of that; empty for other paths.
std::string_view own_proc_file(const Thread& thread, std::string_view path);

/// Empty for a directory outside /proc.
std::string proc_directory_path(int descriptor);

/// Passes each of the first `most` words that is a number through `change`.
std::string with_ids(std::string_view words, char separator, int (*change)(int), size_t most = SIZE_MAX);

}  // namespace whittle::engine
