#pragma once

#include <cstdint>
#include <span>

#include "base/decoded_instruction.h"

namespace whittle::x86 {

/// For the instruction that starts `bytes` and stands at `address`.
Successors successors_of(std::span<const uint8_t> bytes, FileAddress address);

}  // namespace whittle::x86
