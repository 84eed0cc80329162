#pragma once

#include <span>

#include "base/operation.h"
#include "x86/registers.h"

namespace whittle::x86 {

/// That of System V. The 16 general registers have the lowest bits, and the vector registers the next 32.
constexpr CallingConvention calling_convention = [] {
  using enum Reg;
  const auto set = [](auto... registers) { return (RegisterSet{bit(registers)} | ...); };
  return CallingConvention{.arguments = {set(rdi), set(rsi), set(rdx), set(rcx), set(r8), set(r9)},
                           .result = set(rax),
                           .scratch = set(rax, rcx, rdx, rsi, rdi, r8, r9, r10, r11),
                           .preserved = set(rbx, rbp, r12, r13, r14, r15),
                           .stack_pointer = set(rsp),
                           .flags = RegisterSet{1} << 63};
}();

/// For the instruction that starts `bytes` and stands at `address`.
Operation operation_of(std::span<const uint8_t> bytes, FileAddress address);

}  // namespace whittle::x86
