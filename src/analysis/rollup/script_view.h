#pragma once

#include "profile/profile.h"

namespace whittle {

constexpr std::string_view outside_scripts_name = "(outside script functions)";

/// Whether `charge_to_scripts` has anything to work with.
bool has_script_calls(const Profile& profile);

/// Moves the cost of every instruction to the innermost script function on its call path, or with `only_own` to the
/// innermost that is not a library's. Totals do not change.
///
/// Each such function is left with one site, at its first line, and the call graph with no other functions. Throws
/// `bad_input` for a profile that has no script function in a call graph.
void charge_to_scripts(Profile& profile, bool only_own);

/// Whether a script's function came with its interpreter or from a package manager.
bool is_library_script(std::string_view name, std::string_view path);

}  // namespace whittle
