#pragma once

#include <string>

#include "formats/stack_tree.h"

namespace whittle {

/// "main;parse;next_token 1200", a line for each stack, as flame graph tools read them.
std::string folded_text(const Profile& profile, const StackTree& stacks, size_t event);

}  // namespace whittle
