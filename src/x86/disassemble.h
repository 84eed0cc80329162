#pragma once

#include <cstdint>
#include <span>
#include <string>

#include "base/address.h"

namespace whittle::x86 {

/// The instruction that starts `bytes`, in Intel syntax, with targets as they are when it stands at `address`.
/// "(bad)" where the bytes are no instruction.
std::string disassemble(std::span<const uint8_t> bytes, FileAddress address);

}  // namespace whittle::x86
