#pragma once

// A fuzz target is one file that defines `seeds` and `try_input`. Both run in the root of the checkout.
// `make fuzz` links it with libFuzzer. The ordinary build links it with a driver that only tries the seeds.

#include <string>
#include <string_view>
#include <vector>

#include "base/invariant.h"

namespace whittle::fuzz {

/// Well-formed inputs for the fuzzer to start from. Small ones are tried faster, and no mutation is longer than the
/// longest of them or 4 KiB.
std::vector<std::string> seeds();

/// Parses `input` and uses the result. Returns whether the parser accepted it, as it must every seed. This catches the
/// parser's documented error alone, so that any other exception is a finding.
bool try_input(std::string_view input);

/// Makes a finding of an input for which the parser breaks a promise.
inline void require(bool holds, std::string_view promise) {
  if (!holds) invariant_broken(promise);
}

}  // namespace whittle::fuzz
