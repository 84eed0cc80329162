#pragma once

#include <string>

#include "formats/stack_tree.h"

namespace whittle {

/// A gzipped profile.proto with a sample type for each event, `shown_event` the default. With `stacks`, a sample for
/// each stack; without, one for each instruction, with its line and inlining.
std::string pprof_bytes(const Profile& profile, const StackTree* stacks, size_t shown_event);

}  // namespace whittle
