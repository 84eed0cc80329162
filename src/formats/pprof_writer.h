#pragma once

#include <string>

#include "formats/call_paths.h"

namespace whittle {

/// A gzipped profile.proto with a sample type for each event, `shown_event` the default. With `paths`, a sample for
/// each stack; without, one for each instruction, with its line and inlining.
std::string pprof_bytes(const Profile& profile, const CallPaths* paths, size_t shown_event);

}  // namespace whittle
