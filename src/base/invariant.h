#pragma once

#include <string_view>

namespace whittle {

/// Stops the program, in a release build too: with a broken invariant, a count could be wrong.
/// The engine's runtime has a definition of its own, which tells the launcher.
[[noreturn]] void invariant_broken(std::string_view what);

}  // namespace whittle
