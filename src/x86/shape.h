#pragma once

#include <array>
#include <cstdint>
#include <cstring>

#include "x86/registers.h"

namespace whittle::x86 {

constexpr unsigned longest_instruction = 15;

/// Where control goes after an instruction.
enum class Flow : uint8_t {
  next,
  jump,
  branch,
  counting_branch,  ///< `loop` and `jrcxz`, which reach only 127 bytes.
  call,
  indirect_jump,
  indirect_call,
  ret,
  trap,     ///< `int3`, `ud2`, `hlt`: what follows is often not code.
  service,  ///< Has an answer or an effect that the host must not give directly.
};

enum class Service : uint8_t {
  none,
  syscall,
  cpuid,
  xgetbv,
  rdtsc,
  rdtscp,
  rdpid,
  rdrand,
  xbegin,
  pause,  ///< Only where the translator chooses to make it one.
  uses_gs,
  legacy_mode,  ///< Far transfers, `int 0x80`, `sysenter`.
};

/// Status flags in two groups, since `inc` writes all but the carry.
using FlagSet = uint8_t;
constexpr FlagSet flags_but_carry = 1;
constexpr FlagSet carry_flag = 2;
constexpr FlagSet all_flags = flags_but_carry | carry_flag;

/// One read or write of memory. A read followed by a write of the same place is a read.
struct Access {
  uint8_t size = 0;  ///< At most 64; 0 for no access.
  bool write = false;
  Reg base = Reg::none;  ///< An implicit operand's register; none for the instruction's own operand.
  int8_t displacement = 0;
};

/// For an access by lanes: a gather, a scatter or a masked move.
struct Lanes {
  enum class Mask : uint8_t { none, sign_bits, mask_register };
  Mask mask = Mask::none;
  uint8_t mask_number = 0;
  uint8_t count = 0;
  uint8_t index_size = 0;  ///< 0 where the lanes are adjacent in memory.
  uint8_t index_number = 0;
};

/// All that an instruction does which its displacement and immediate do not affect.
struct Shape {
  uint8_t length = 0;
  Flow flow = Flow::next;
  Service service = Service::none;
  uint8_t condition = 0;  ///< The low half of a branch's opcode.
  uint8_t operand_size = 0;
  FlagSet flags_read = 0;
  FlagSet flags_overwritten = 0;

  bool rip_relative : 1 = false;
  bool may_fault : 1 = false;      ///< Other than by overflowing the stack.
  bool writes_memory : 1 = false;  ///< Other than by pushing.
  bool repeats : 1 = false;
  bool compares_strings : 1 = false;
  bool loads_stack_pointer : 1 = false;
  bool releases_stack : 1 = false;  ///< Part of an epilogue.
  bool touches_flags : 1 = false;   ///< Reads any, or may change any.
  bool moves_flags_register : 1 = false;
  bool saves_vector_state : 1 = false;  ///< The `xsave` and `xrstor` families.
  bool padding : 1 = false;
  bool extends_base : 1 = false;  ///< Its prefix adds 8 to the base register's number.
  bool may_end_request : 1 = false;
  bool is_pause : 1 = false;
  bool plain : 1 = false;  ///< Falls through and runs as it is from any address.

  int8_t stack_step = 0;       ///< What a push or pop adds to rsp.
  int8_t stack_immediate = 0;  ///< 1 where it adds its immediate to rsp, -1 where it subtracts it.

  RegSet registers_used = 0;
  RegSet registers_written = 0;
  Reg replaced = Reg::none;     ///< Wholly written, without being read.
  Reg overwritten = Reg::none;  ///< The same, by an instruction that cannot fault.
  Reg operand = Reg::none;      ///< The first operand, where that is a general register.

  uint8_t modrm_offset = 0;
  uint8_t displacement_offset = 0;
  uint8_t displacement_size = 0;
  uint8_t displacement_unit = 1;  ///< EVEX scales a one-byte displacement.
  uint8_t immediate_offset = 0;
  uint8_t immediate_size = 0;

  Mem memory;  ///< Without its displacement.
  std::array<Access, 2> accesses;
  Lanes lanes;

  [[nodiscard]] int64_t immediate(const uint8_t* bytes) const {
    return signed_field(bytes + immediate_offset, immediate_size);
  }
  [[nodiscard]] int64_t displacement(const uint8_t* bytes) const {
    return signed_field(bytes + displacement_offset, displacement_size) * displacement_unit;
  }

 private:
  template <typename Integer>
  static int64_t read(const uint8_t* bytes) {
    Integer value;
    std::memcpy(&value, bytes, sizeof value);
    return value;
  }
  static int64_t signed_field(const uint8_t* bytes, unsigned size) {
    if (size == 1) return read<int8_t>(bytes);
    if (size == 4) return read<int32_t>(bytes);
    if (size == 2) return read<int16_t>(bytes);
    return size == 8 ? read<int64_t>(bytes) : 0;
  }
};

}  // namespace whittle::x86
