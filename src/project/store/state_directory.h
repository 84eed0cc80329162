#pragma once

// `.whittle/`, the folder that holds the recent runs and the result store.

#include "base/files.h"

namespace whittle {

/// `.whittle` beside the nearest whittle.toml, or else in the current folder. Where that folder cannot be written to,
/// one in the cache stands in. It may not exist yet.
Path state_directory();

/// Makes `state` where it is missing, with the .gitignore that keeps it out of `git status`.
void create_state_directory(const Path& state);

/// Makes a folder in the state directory. Throws `bad_input`, with what to do instead.
void create_state_folder(const Path& folder);

}  // namespace whittle
