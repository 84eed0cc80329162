#pragma once

#include <array>
#include <cstddef>

#include "engine/runtime/system/constants.h"
#include "engine/runtime/system/parts.h"
#include "x86/registers.h"

namespace whittle::engine {

/// The program's registers, while its thread is in the runtime. The runtime's C++ uses no more of the vector registers
/// than their low halves, so only those are saved.
struct Registers : EndedByExec {
  std::array<uint64_t, 16> general{};
  uint64_t flags = 0;
  alignas(16) std::array<std::array<uint8_t, 16>, 16> vectors{};

  uint64_t& operator[](x86::Reg reg) { return general[number(reg)]; }
  [[nodiscard]] Address address(x86::Reg reg) const { return Address{general[number(reg)]}; }
  [[nodiscard]] Address stack_pointer() const { return address(x86::Reg::rsp); }

  void after_fork(const Clone& clone) {
    (*this)[x86::Reg::rax] = 0;
    if (clone.stack != Address::null) (*this)[x86::Reg::rsp] = value(clone.stack);
  }
  void inherit(const Registers& parent, const Clone& clone) {
    *this = parent;
    after_fork(clone);
  }
};
static_assert(number(x86::Reg::rsp) * sizeof(uint64_t) == THREAD_STACK_POINTER &&
              offsetof(Registers, flags) == THREAD_FLAGS && offsetof(Registers, vectors) == THREAD_VECTORS &&
              sizeof(Registers) == THREAD_ATTENTION);

}  // namespace whittle::engine
