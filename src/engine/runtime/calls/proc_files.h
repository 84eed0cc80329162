#pragma once

// The files under /proc that would show the runtime in place of the program.

#include <optional>
#include <string>

#include "engine/runtime/calls/system_call.h"

namespace whittle::engine {

/// Which argument of the call is a path.
std::optional<size_t> path_argument(const Call& call);
bool opens_file(const Call& call);
bool reads_link(const Call& call);

/// True for /proc/self/exe and its other spellings.
bool names_own_executable(const Thread& thread, std::string_view path);

/// Answers a call that opens a file with one that holds `content`.
long open_made_up_file(Call& call, std::string_view content);
long read_made_up_link(Call& call, std::string_view target);

/// Empty for a directory outside /proc.
std::string proc_directory_path(int descriptor);

/// Where the program's start-up data is, for /proc/self/cmdline, environ and auxv.
struct StartData {
  Address arguments = 0;
  Address environment = 0;
  Address end = 0;
  std::vector<uint64_t> auxiliary_vector;
};
void show_start_data(StartData data, Address stack_pointer);

}  // namespace whittle::engine
