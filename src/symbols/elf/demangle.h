#pragma once

#include <string>
#include <string_view>

namespace whittle {

/// A C++ or Rust symbol as its author would write it, Rust's without its hash; any other unchanged.
/// Clone suffixes and "@plt" stay.
std::string demangled(std::string_view symbol);

}  // namespace whittle
