#pragma once

// What an instruction does, in terms that hold for any processor.

#include <array>
#include <cstdint>
#include <optional>

#include "base/address.h"

namespace whittle {

/// A bit for each register. The flags count as one.
using RegisterSet = uint64_t;

/// Operands that are equal here name the same memory, for as long as the registers keep their values.
struct MemoryOperand {
  RegisterSet registers = 0;
  int64_t offset = 0;  ///< With no registers, the address.
  bool operator==(const MemoryOperand&) const = default;
};

struct Operation {
  enum class Role : uint8_t {
    other,
    copy,     ///< From one register to another.
    set,      ///< Puts a constant, or an address with no index, in a register.
    compare,  ///< Writes nothing but the flags.
    branch,   ///< A conditional one.
    jump,
    call,
    leave,    ///< A return.
    save,     ///< Pushes a register.
    restore,  ///< Pops one.
    frame,    ///< Makes or drops a stack frame.
    canary,   ///< Reads the stack protector's value.
    padding,  ///< Does nothing, or only marks a place that indirect jumps may reach.
    repeat,   ///< Copies, fills or compares a run of memory, as x86's `rep` does.
    system_call,
  };

  Role role = Role::other;
  bool loads = false;
  bool stores = false;
  /// Of a branch that tests for one value or one range: whether a match makes it jump.
  std::optional<bool> jumps_on_match;
  bool tests_range = false;  ///< A match is then anything from 0 up to the constant of the comparison.
  RegisterSet reads = 0;     ///< With those that address memory.
  RegisterSet writes = 0;    ///< For a call, with all that the callee may change.
  MemoryOperand memory;
  std::optional<int64_t> constant;
  std::optional<FileAddress> target;  ///< Of a direct call, jump or branch.
};

struct CallingConvention {
  std::array<RegisterSet, 6> arguments{};
  RegisterSet result = 0;
  RegisterSet scratch = 0;    ///< The general registers that a function may change.
  RegisterSet preserved = 0;  ///< Those that it must save first.
  RegisterSet stack_pointer = 0;
  RegisterSet flags = 0;
};

}  // namespace whittle
