#pragma once

#include <string>

#include "engine/runtime/syscalls/call.h"

namespace whittle::engine {

/// If the path at `position` leads into /proc, makes it one that shows the kernel's view of the program: it gets real
/// IDs, and the link to the process's executable becomes the program's own file. `proc_path` gets the path, with real
/// IDs.
void resolve_path(Call& call, size_t position, std::string& proc_path);

/// What follows /proc/self/, or any other spelling of that; empty for other paths.
std::string_view own_proc_file(const Thread& thread, std::string_view path);

/// True for the two files that `ps` reads, which have IDs in them.
bool describes_process(std::string_view path);

/// Empty for a directory outside /proc.
std::string proc_directory_path(int descriptor);

/// Passes each of the first `most` words that is a number through `change`.
std::string with_ids(std::string_view words, char separator, int (*change)(int), size_t most = SIZE_MAX);

}  // namespace whittle::engine
