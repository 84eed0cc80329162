#pragma once

#include "base/files.h"
#include "formats/stack_tree.h"

namespace whittle {

/// "main;parse;next_token 1200", a line for each stack, as flame graph tools read them. Every line repeats the names
/// of its callers, so the text can be a thousand times the size of the profile, and is never held whole.
void write_folded(const Profile& profile, const StackTree& stacks, size_t event, const TextSink& write);

}  // namespace whittle
