#pragma once

#include <string>

#include "engine/runtime/syscalls/call.h"

namespace whittle::engine {

/// If the path at `position` leads into /proc or /sys, fills in `path`, and gives the kernel one that shows the
/// program: it has real IDs, and the link to the process's executable becomes the program's own file.
void resolve_path(Call& call, size_t position, SystemPath& path);

/// The same for the path in a socket's address, in which only IDs matter.
std::string socket_path_with_real_ids(std::string_view path);

/// Whether a file's name is the number of one of the runtime's own descriptors.
bool is_own_number(const Thread& thread, std::string_view name);

/// 0 for a call that opens nothing.
int flags_of_open(const Call& call);

/// What follows /proc/self/, or any other spelling of that; empty for other paths.
std::string_view own_proc_file(const Thread& thread, std::string_view path);

/// Empty for a file outside /proc.
std::string path_within_proc(int descriptor);

/// Passes each of the first `most` words that is a number through `change`.
std::string with_ids(std::string_view words, char separator, int (*change)(int), size_t most = SIZE_MAX);

}  // namespace whittle::engine
