#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace whittle::valgrind {

/// Expands `%p`, `%q{VARIABLE}` and `%%`. Throws `bad_input` for anything else, and for a variable that is not set.
std::string expanded_file_name(std::string_view pattern, int64_t pid);

}  // namespace whittle::valgrind
