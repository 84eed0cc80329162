#pragma once

#include <string>
#include <string_view>

namespace whittle {

inline bool is_mangled(std::string_view symbol) { return symbol.starts_with("_Z") || symbol.starts_with("_R"); }

/// Returns a C++ or Rust symbol as its author would write it, and any other unchanged. Rust's hash is dropped, but
/// clone suffixes and "@plt" stay.
std::string demangled(std::string_view symbol);

}  // namespace whittle
