#pragma once

// The few instructions that the translator adds to a program's own. All is inline, so that the operands, which are
// nearly always constants, fold into plain stores.

#include <cstdint>
#include <cstring>

#include "x86/registers.h"

namespace whittle::x86 {

/// An address in the code cache. The cache is in the low 2 GB.
enum class CacheAddress : uint32_t { none = 0 };

constexpr uint32_t value(CacheAddress address) { return static_cast<uint32_t>(address); }
constexpr CacheAddress operator+(CacheAddress address, int64_t bytes) {
  return static_cast<CacheAddress>(value(address) + bytes);
}
constexpr int64_t operator-(CacheAddress left, CacheAddress right) { return int64_t{value(left)} - value(right); }

constexpr bool fits_int8(int64_t number) { return number == static_cast<int8_t>(number); }
constexpr bool fits_int32(int64_t number) { return number == static_cast<int32_t>(number); }

/// The low half of a `jcc` opcode. Flipping its last bit negates it.
using Condition = uint8_t;
constexpr Condition if_overflow = 0x0;
constexpr Condition if_equal = 0x4;
constexpr Condition if_not_equal = 0x5;
constexpr Condition if_above = 0x7;
constexpr Condition always = 0x10;

class Assembler {
 public:
  Assembler() = default;
  /// Writes at `memory` code that will run at `address`.
  Assembler(uint8_t* memory, CacheAddress address)
      : next_(memory), distance_(reinterpret_cast<uintptr_t>(memory) - value(address)) {}

  /// While the GS base is known to be `base`, its operands become RIP-relative, which is shorter and faster.
  void assume_gs_base(CacheAddress base) { gs_base_ = base; }

  [[nodiscard]] CacheAddress here() const {
    return static_cast<CacheAddress>(reinterpret_cast<uintptr_t>(next_) - distance_);
  }
  [[nodiscard]] uint8_t* memory_at(CacheAddress address) const {
    return reinterpret_cast<uint8_t*>(value(address) + distance_);
  }

  template <typename Value>
  void data(const Value& content) {
    uint8_t* const place = next_;
    next_ = place + sizeof content;
    std::memcpy(place, &content, sizeof content);
  }
  void byte(unsigned content) { data(static_cast<uint8_t>(content)); }
  void copy(const uint8_t* bytes, size_t size) {
    uint8_t* const place = next_;
    next_ = place + size;
    std::memcpy(place, bytes, size);
  }
  void align(unsigned bytes) {
    while (value(here()) % bytes != 0) byte(0xcc);
  }

  void mov(Reg to, Mem from) { with_memory(0x8b, wide, number(to), from); }
  void mov(Mem to, Reg from) { with_memory(0x89, wide, number(from), to); }
  void mov(Reg to, Reg from) { with_register(0x8b, wide, number(to), from); }
  void mov32(Reg to, Reg from) { with_register(0x8b, narrow, number(to), from); }
  void mov(Reg to, uint64_t constant) {
    const bool large = constant > UINT32_MAX;
    rex(large, 0, 0, number(to));
    byte(0xb8 + (number(to) & 7));
    large ? data(constant) : data(static_cast<uint32_t>(constant));
  }
  void mov32(Mem to, uint32_t constant) { with_immediate(0xc7, narrow, 0, to, constant); }
  void mov8(Reg to, Mem from) { with_memory(0x8a, narrow, number(to), from); }
  void movzx8(Reg to, Reg from) { with_register(0x0fb6, narrow, number(to), from); }
  void movzx16(Reg to, Reg from) { with_register(0x0fb7, narrow, number(to), from); }
  void movzx16(Reg to, Mem from) { with_memory(0x0fb7, narrow, number(to), from); }
  void lea(Reg to, Mem from) { with_memory(0x8d, wide, number(to), from); }
  void bswap(Reg reg) {
    rex(wide, 0, 0, number(reg));
    opcode(0x0fc8 + (number(reg) & 7));
  }
  void bitwise_not(Reg reg) { with_register(0xf7, wide, 2, reg); }

  void xchg(Reg left, Reg right) { with_register(0x87, wide, number(left), right); }
  void shr32(Reg reg, unsigned bits) { with_register(0xc1, narrow, 5, reg), byte(bits); }
  void rorx32(Reg to, Reg from, unsigned bits) {
    byte(0xc4), byte(vex_extensions(number(to), from) | 0x03), byte(0x7b), byte(0xf0);
    byte(modrm(3, number(to), number(from))), byte(bits);
  }
  void and32(Reg reg, uint32_t mask) { with_register(0x81, narrow, 4, reg), data(mask); }

  void inc(Reg reg) { with_register(0xff, wide, 0, reg); }
  void inc(Mem place) { with_memory(0xff, wide, 0, place); }
  void add(Mem place, int32_t constant) {
    if (!fits_int8(constant)) return with_immediate(0x81, wide, 0, place, constant);
    with_immediate(0x83, wide, 0, place, static_cast<int8_t>(constant));
  }
  void add(Reg to, Mem from) { with_memory(0x03, wide, number(to), from); }
  void sub(Reg to, Mem from) { with_memory(0x2b, wide, number(to), from); }
  void cmp(Mem left, Reg right) { with_memory(0x39, wide, number(right), left); }
  void cmp(Mem left, int32_t right) { with_immediate(0x81, wide, 7, left, right); }
  void cmp(Reg left, int32_t right) {
    with_register(fits_int8(right) ? 0x83 : 0x81, wide, 7, left);
    fits_int8(right) ? byte(right) : data(right);
  }
  void cmp32(Mem left, uint32_t right) { with_immediate(0x81, narrow, 7, left, right); }
  void cmp8(Mem left, uint8_t right) { with_immediate(0x80, narrow, 7, left, right); }
  void set(Condition condition, Mem place) { with_memory(0x0f90 + condition, narrow, 0, place); }
  /// `lahf`, and `seto al` for the one status flag that it lacks.
  void flags_to_rax() { byte(0x9f), with_register(0x0f90 + if_overflow, narrow, 0, Reg::rax); }
  /// `add al, 0x7f`, which overflows if OF was set, and `sahf`.
  void flags_from_rax() { byte(0x04), byte(0x7f), byte(0x9e); }

  void push(int32_t constant) { byte(0x68), data(constant); }
  void push(Mem from) { with_memory(0xff, narrow, 6, from); }
  void pop(Reg to) {
    rex(narrow, 0, 0, number(to));
    byte(0x58 + (number(to) & 7));
  }
  void ret() { byte(0xc3); }
  void jmp(Mem through) { with_memory(0xff, narrow, 4, through); }
  void call(Mem through) { with_memory(0xff, narrow, 2, through); }

  /// Each of these ends with its displacement and returns its own end, which `aim` and `aim_short` take.
  CacheAddress call(CacheAddress target) { return byte(0xe8), relative(target); }
  CacheAddress jump(Condition condition, CacheAddress target) {
    opcode(condition == always ? 0xe9 : 0x0f80 + condition);
    return relative(target);
  }
  CacheAddress jump_short(Condition condition) {
    return byte(condition == always ? 0xeb : 0x70 + condition), byte(0), here();
  }
  CacheAddress jrcxz() { return byte(0xe3), byte(0), here(); }

  void aim(CacheAddress end_of_jump, CacheAddress target) {
    const auto distance = static_cast<int32_t>(target - end_of_jump);
    std::memcpy(memory_at(end_of_jump) - 4, &distance, 4);
  }
  void aim_short(CacheAddress end_of_jump, CacheAddress target) {
    if (!fits_int8(target - end_of_jump)) __builtin_trap();
    memory_at(end_of_jump)[-1] = static_cast<uint8_t>(target - end_of_jump);
  }

  /// Pads the next branch with idle prefixes until one store can change its displacement under another thread.
  void make_patchable(unsigned opcode_bytes) {
    constexpr unsigned fetch_block = 16;
    while ((value(here()) + opcode_bytes) % fetch_block > fetch_block - 4) byte(0x2e);
  }

  /// `vmovdqu [base+displacement], ymm`, and its forms for zmm and mask registers.
  void store_ymm(Reg base, int32_t displacement, unsigned vector) {
    byte(0xc4), byte(vex_extensions(vector, base) | 0x01), byte(0x7e), byte(0x7f);
    long_operand(vector, base, displacement);
  }
  void store_zmm(Reg base, int32_t displacement, unsigned vector) {
    byte(0x62), byte(vex_extensions(vector, base) | (vector < 16 ? 0x11 : 0x01)), byte(0xfe), byte(0x48), byte(0x7f);
    long_operand(vector, base, displacement);
  }
  void store_mask(Reg base, int32_t displacement, unsigned mask, bool all_64_bits) {
    byte(0xc4), byte(vex_extensions(mask, base) | 0x01), byte(all_64_bits ? 0xf8 : 0x78), byte(0x91);
    long_operand(mask, base, displacement);
  }

 private:
  static constexpr bool wide = true;
  static constexpr bool narrow = false;

  static unsigned modrm(unsigned mode, unsigned reg, unsigned rm) { return mode << 6 | (reg & 7) << 3 | (rm & 7); }
  static unsigned vex_extensions(unsigned reg, Reg base) { return ~((reg & 8) << 4 | (number(base) & 8) << 2) & 0xe0; }

  void opcode(unsigned code) {
    if (code > 0xff) byte(code >> 8);
    byte(code);
  }
  void rex(bool is_wide, unsigned reg, unsigned index, unsigned base) {
    const unsigned bits = (is_wide ? 8 : 0) | (reg & 8) >> 1 | (index & 8) >> 2 | (base & 8) >> 3;
    if (bits != 0) byte(0x40 | bits);
  }
  CacheAddress relative(CacheAddress target) {
    data(static_cast<int32_t>(target - (here() + 4)));
    return here();
  }
  void long_operand(unsigned reg, Reg base, int32_t displacement) {
    byte(modrm(2, reg, 4)), byte(modrm(0, 4, number(base))), data(displacement);
  }
  void with_register(unsigned code, bool is_wide, unsigned reg, Reg operand) {
    rex(is_wide, reg, 0, number(operand));
    opcode(code);
    byte(modrm(3, reg, number(operand)));
  }
  template <typename Constant>
  void with_immediate(unsigned code, bool is_wide, unsigned extension, Mem operand, Constant constant) {
    with_memory(code, is_wide, extension, operand, sizeof constant);
    data(constant);
  }
  [[gnu::always_inline]] void with_memory(unsigned code, bool is_wide, unsigned reg, Mem operand, int bytes_after = 0) {
    if (operand.segment == Segment::gs && gs_base_ != CacheAddress::none) {
      rex(is_wide, reg, 0, 0);
      opcode(code);
      byte(modrm(0, reg, 5));
      relative(gs_base_ + (operand.displacement - bytes_after));
      return;
    }
    if (operand.segment != Segment::none) byte(operand.segment == Segment::fs ? 0x64 : 0x65);
    if (operand.address32) byte(0x67);
    const unsigned base = number(operand.base);
    const unsigned index = operand.index == Reg::none ? 4 : number(operand.index);
    const unsigned scale = __builtin_ctz(operand.scale);
    rex(is_wide, reg, index, base);
    opcode(code);
    if (operand.base == Reg::none) {
      byte(modrm(0, reg, 4)), byte(modrm(scale, index, 5)), data(operand.displacement);
      return;
    }
    unsigned mode = fits_int8(operand.displacement) ? 1 : 2;
    if (operand.displacement == 0 && (base & 7) != 5) mode = 0;
    if (operand.index != Reg::none || (base & 7) == 4) {
      byte(modrm(mode, reg, 4)), byte(modrm(scale, index, base));
    } else {
      byte(modrm(mode, reg, base));
    }
    if (mode == 1) byte(operand.displacement);
    if (mode == 2) data(operand.displacement);
  }

  uint8_t* next_ = nullptr;
  uintptr_t distance_ = 0;
  CacheAddress gs_base_ = CacheAddress::none;
};

}  // namespace whittle::x86
