#pragma once

#include <string>
#include <string_view>

namespace whittle {

/// Returns a C++ or Rust symbol as its author would write it, and any other unchanged. Rust's hash is dropped, but
/// clone suffixes and "@plt" stay.
std::string demangled(std::string_view symbol);

}  // namespace whittle
