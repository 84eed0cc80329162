#pragma once

// The arena is mapped in the measured program, so a stray store can put anything into it at any time. The launcher
// therefore copies what it reads, checks the copy, and uses only that. This library is compiled with -fwrapv, since a
// counter may hold any number; cross_check.h finds those that make no sense.

#include <array>
#include <cstring>
#include <string>

#include "base/bytes.h"

namespace whittle::launcher {

/// `what` names the thing that is damaged. `run` turns the exception into an error for the user.
inline void require_intact(bool holds, const char* what) {
  if (!holds) throw MalformedBytes(what);
}

/// Text that should end with a NUL, and may not.
template <size_t size>
std::string copy_of_text(const std::array<char, size>& text) {
  return {text.data(), strnlen(text.data(), size)};
}

}  // namespace whittle::launcher
