#pragma once

// A translated call and its return overwrite the word below the return address. Go's compiler is the only one known to
// keep something there, around its calls of `duffzero` and `duffcopy`:
//
//   mov  [rsp-16], rbp
//   lea  rbp, [rsp-16]
//   call duffzero
//   mov  rbp, [rbp]
//
// Those functions use no stack. So the first instruction keeps a copy in the next word down, and the last restores it.

#include <algorithm>
#include <array>

#include "engine/translate/translation.h"
#include "x86/assembler.h"
#include "x86/shape.h"

namespace whittle::engine {

enum class GoFramePointer : uint8_t { unconcerned, saved, reloaded };

inline GoFramePointer go_frame_pointer_at(const CodeView& code, Address address, const x86::Shape& shape) {
  static constexpr std::array<uint8_t, 11> opening{0x48, 0x89, 0x6c, 0x24, 0xf0, 0x48, 0x8d, 0x6c, 0x24, 0xf0, 0xe8};
  static constexpr std::array<uint8_t, 4> closing{0x48, 0x8b, 0x6d, 0x00};
  constexpr int to_closing = opening.size() + sizeof(int32_t);
  const auto starts_at = [&](Address start) {
    return code.contains(start) && code.from(start).size() >= to_closing + closing.size() &&
           std::equal(opening.begin(), opening.end(), code.at(start)) &&
           std::equal(closing.begin(), closing.end(), code.at(start + to_closing));
  };
  if (shape.displacement_size != 1 || (shape.registers_used & bit(x86::Reg::rbp)) == 0)
    return GoFramePointer::unconcerned;
  if (shape.memory.base == x86::Reg::rsp && starts_at(address)) return GoFramePointer::saved;
  if (shape.operand == x86::Reg::rbp && starts_at(address - to_closing)) return GoFramePointer::reloaded;
  return GoFramePointer::unconcerned;
}

/// What comes before either instruction.
inline void emit_frame_pointer_copy(x86::Assembler& emit, GoFramePointer step) {
  using enum x86::Reg;
  constexpr x86::Mem home{rsp, -16};
  constexpr x86::Mem copy{rsp, -24};
  if (step == GoFramePointer::saved) return emit.mov(copy, rbp);
  emit.mov(rbp, copy);
  emit.mov(home, rbp);
  emit.lea(rbp, home);
}

}  // namespace whittle::engine
