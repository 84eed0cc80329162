#pragma once

// Some files of /proc and /sys give figures that are never the same twice, and parsing them takes more or fewer
// instructions. Where tasks take turns, the usual ones describe an idle machine. Any other makes the run unrepeatable.

#include "engine/runtime/syscalls/proc_files.h"

namespace whittle::engine {

/// Whether some such file has this name.
bool is_name_of_figures(std::string_view name);
/// Whether the file at this whole path is one.
bool has_changing_figures(std::string_view path);
/// What makes its figures stand still. Null where nothing does.
Rewrite steadying_for(std::string_view path);

/// The lines of /proc/stat for as many processors as `--cpus` says, none of which has done anything.
std::string idle_processors();

}  // namespace whittle::engine
