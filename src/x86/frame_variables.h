#pragma once

#include <cstdint>
#include <span>

namespace whittle::x86 {

/// Whether the instruction is a move or a sum with an operand just below rbp, where unoptimised code keeps every
/// variable. It looks at the bytes and does not decode them, because it is asked about every instruction that ran.
inline bool uses_frame_variable(std::span<const uint8_t> bytes) {
  // With REX.B the base register would be r13.
  const bool has_rex_without_b = !bytes.empty() && (bytes[0] & 0xf1) == 0x40;
  if (has_rex_without_b) bytes = bytes.subspan(1);
  if (bytes.size() < 3) return false;

  const uint8_t modrm = bytes[1];
  const auto displacement = static_cast<int8_t>(bytes[2]);
  const bool is_rbp_plus_byte = (modrm & 0b11'000'111) == 0b01'000'101;
  if (!is_rbp_plus_byte || displacement >= 0) return false;

  const uint8_t opcode = bytes[0];
  const bool is_arithmetic_with_register = opcode < 0x40 && (opcode & 7) < 4;
  const bool is_move_or_arithmetic_with_constant = opcode >= 0x80 && opcode <= 0x8b;
  const bool is_move_of_constant = opcode == 0xc7;
  return is_arithmetic_with_register || is_move_or_arithmetic_with_constant || is_move_of_constant;
}

}  // namespace whittle::x86
