#pragma once

// When rustc folds a private function into its twin, it keeps neither a symbol nor debug information for it. Only the
// source still has it. rustc folds functions whose attributes are equal, and a function that can be a region is
// `#[inline(never)]`. So a twin is such a function of the source, which the binary lacks, and which is named on a line
// whose code uses the address of the other without naming that one.

#include "symbols/naming/object_symbols.h"

namespace whittle {

struct RustTwins {
  std::vector<std::string> certain;
  /// Every such function that the source uses. It may be called through a table, or have been optimised away.
  std::vector<std::string> possible;
};

/// The names of the Rust functions that were folded into the one at `entry` and then removed.
RustTwins removed_rust_twins(ObjectSymbols& object, FileAddress entry);

}  // namespace whittle
