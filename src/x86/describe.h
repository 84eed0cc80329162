#pragma once

#include <optional>
#include <span>

#include "x86/shape.h"

namespace whittle::x86 {

/// Decodes one instruction with Zydis. Nothing where the bytes are invalid or end too soon.
std::optional<Shape> describe(std::span<const uint8_t> bytes);

/// True where more bytes could make these an instruction.
bool is_cut_short(std::span<const uint8_t> bytes);

/// True where bytes that `describe` rejects lie in opcode space that newer processors fill.
bool may_be_newer_instruction(std::span<const uint8_t> bytes);

}  // namespace whittle::x86
