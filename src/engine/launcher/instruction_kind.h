#pragma once

// Finds system calls and conditional branches by their opcodes. Every instruction that ran comes through here, and a
// decoder would take far longer.

#include <algorithm>
#include <array>
#include <cstdint>
#include <span>

namespace whittle::launcher {

enum class InstructionKind : uint8_t { other, system_call, conditional_branch };

inline constexpr auto is_prefix = [] {
  std::array<bool, 256> table{};
  for (const int byte : {0x26, 0x2e, 0x36, 0x3e, 0x64, 0x65, 0x66, 0x67, 0xf2, 0xf3}) table[byte] = true;
  std::fill_n(&table[0x40], 16, true);
  return table;
}();

/// A quick test before `kind_of`: if it is false, the kind is `other`. It reads up to three bytes, whatever the length.
inline bool may_be_special(const uint8_t* instruction) {
  static constexpr auto needs_look = [] {
    std::array<bool, 256> plain = is_prefix;
    std::fill_n(&plain[0x70], 16, true);
    std::fill_n(&plain[0xe0], 4, true);
    std::array<bool, 256> escaped{};
    escaped[0x05] = true;
    std::fill_n(&escaped[0x80], 16, true);
    return std::array{plain, escaped};
  }();
  const uint8_t* const opcode = instruction + (instruction[0] >> 4 == 4 ? 1 : 0);  // Past a REX prefix.
  const size_t escapes = opcode[0] == 0x0f ? 1 : 0;
  return needs_look[escapes][opcode[escapes]];
}

inline InstructionKind kind_of(std::span<const uint8_t> instruction) {
  while (!instruction.empty() && is_prefix[instruction.front()]) instruction = instruction.subspan(1);
  if (instruction.size() < 2) return InstructionKind::other;
  const bool is_escaped = instruction[0] == 0x0f;
  if (is_escaped && instruction[1] == 0x05) return InstructionKind::system_call;
  // The opcodes are 0f 80 to 0f 8f, 70 to 7f, and e0 to e3 for `loop` and its kin.
  const bool is_branch =
      is_escaped ? instruction[1] >> 4 == 8 : instruction[0] >> 4 == 7 || instruction[0] >> 2 == 0xe0 >> 2;
  return is_branch ? InstructionKind::conditional_branch : InstructionKind::other;
}

}  // namespace whittle::launcher
