#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>

#include "base/address.h"

namespace whittle::x86 {

struct Disassembly {
  std::string text;                   ///< In Intel syntax; "(bad)" where the bytes are no instruction.
  std::optional<FileAddress> target;  ///< Where it goes, if it is a direct call, jump or branch.
};

/// Decodes the instruction that starts `bytes` and stands at `address`.
Disassembly disassemble(std::span<const uint8_t> bytes, FileAddress address);

}  // namespace whittle::x86
