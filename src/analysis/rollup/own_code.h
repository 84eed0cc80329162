#pragma once

#include <string_view>

#include "profile/profile.h"

namespace whittle {

/// Whether `path` is source that came with the system, the toolchain or a package manager.
bool is_library_source(std::string_view path);

/// Whether an object, which may be no_index, came with the system. The command's own program is never taken to have.
bool is_system_object(const Profile& profile, Index object);

/// For each frame, the innermost of its chain that is the user's own, or no_index. That is code with a source file that
/// is no library's, in a program or in a library that the system did not bring.
std::vector<Index> own_frames(const Profile& profile);

/// Moves the cost of library code that was inlined, such as `std::vector`'s, to the user's line that called it.
void charge_to_own_code(Profile& profile);

}  // namespace whittle
