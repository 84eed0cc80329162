#pragma once

#include <string_view>

#include "profile/profile.h"

namespace whittle {

/// Whether `path` is source that came with the system, the toolchain or a package manager.
bool is_library_source(std::string_view path);

/// Moves the cost of library code that was inlined, such as `std::vector`'s, to the user's line that called it.
void charge_to_own_code(Profile& profile);

}  // namespace whittle
