#pragma once

#include <string>

#include "formats/call_paths.h"

namespace whittle {

/// "main;parse;next_token 1200", a line for each stack, as flame graph tools read them.
std::string folded_text(const Profile& profile, const CallPaths& paths, size_t event);

}  // namespace whittle
