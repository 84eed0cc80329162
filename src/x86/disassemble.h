#pragma once

#include <cstdint>
#include <span>

#include "base/decoded_instruction.h"

namespace whittle::x86 {

/// Decodes the instruction that starts `bytes` and stands at `address`. The text is in Intel syntax.
DecodedInstruction disassemble(std::span<const uint8_t> bytes, FileAddress address);

}  // namespace whittle::x86
