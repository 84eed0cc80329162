#pragma once

#include <string>
#include <string_view>

namespace whittle {

/// A demangled name without what a compiler adds to it and may change in the next build:
/// "parse.isra.0.cold", "parse(int) [clone .part.1]", "parse::h0123456789abcdef", "parse@@VERSION_2".
std::string stable_name(std::string_view name);

}  // namespace whittle
