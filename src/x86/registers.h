#pragma once

#include <cstdint>

namespace whittle::x86 {

/// The general registers, numbered as instructions encode them.
enum class Reg : uint8_t { rax, rcx, rdx, rbx, rsp, rbp, rsi, rdi, r8, r9, r10, r11, r12, r13, r14, r15, none };

constexpr unsigned number(Reg reg) { return static_cast<unsigned>(reg); }

/// One bit per register.
using RegSet = uint16_t;
constexpr RegSet bit(Reg reg) { return static_cast<RegSet>(1U << number(reg)); }

/// FS and GS add a base of their own to an address. The program has its thread-local storage at FS; GS is ours.
enum class BasePrefix : uint8_t { none, fs, gs };

/// A memory operand. With neither base nor index it is an absolute address.
struct Mem {
  Reg base = Reg::none;
  int32_t displacement = 0;
  Reg index = Reg::none;
  uint8_t scale = 1;
  BasePrefix prefix = BasePrefix::none;
  bool address32 = false;

  bool operator==(const Mem&) const = default;
};

}  // namespace whittle::x86
