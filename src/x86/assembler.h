#pragma once

// The few instructions that the translator adds to a program's own. Everything is inline, so that the operands, which
// are nearly always constants, fold into plain stores.

#include <bit>
#include <cstdint>
#include <cstring>
#include <vector>

#include "base/invariant.h"
#include "x86/cache_address.h"
#include "x86/moving_field.h"
#include "x86/registers.h"

namespace whittle::x86 {

constexpr bool fits_int8(int64_t number) { return number == static_cast<int8_t>(number); }
constexpr bool fits_int32(int64_t number) { return number == static_cast<int32_t>(number); }

/// The low half of a `jcc` opcode.
using Condition = uint8_t;
constexpr Condition if_overflow = 0x0;
constexpr Condition if_equal = 0x4;
constexpr Condition if_not_equal = 0x5;
constexpr Condition if_above = 0x7;
constexpr Condition if_negative = 0x8;
constexpr Condition if_not_greater = 0xe;
constexpr Condition always = 0x10;
constexpr Condition negated(Condition condition) { return condition ^ 1; }

class Assembler {
 public:
  static constexpr int short_jump_bytes = 2;
  static constexpr int jump_bytes = 5;  ///< Of one with no condition.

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

  // ---- Code that is to be moved ----

  /// The assembler lists branches and operands at the GS base by itself. Its user must `note` all other such fields.
  void list_moving_fields(std::vector<MovingField>& list) { moving_fields_ = &list; }
  /// For the field that ends at `end`.
  void note(Field holds, CacheAddress end) {
    if (moving_fields_ != nullptr) [[unlikely]]
      add_moving_field(holds, end);
  }
  /// For the last four bytes emitted.
  void note(Field holds) { note(holds, here()); }

  // ---- Raw bytes ----

  void copy(const void* bytes, size_t size) {
    // The cursor moves first: after the store, the compiler would have to assume that the store had changed it.
    uint8_t* const place = next_;
    next_ = place + size;
    std::memcpy(place, bytes, size);
  }
  template <typename Value>
  void data(const Value& content) {
    copy(&content, sizeof content);
  }
  /// Replaces the last bytes before `end`, which is where an instruction keeps its constant or displacement.
  template <typename Value>
  void patch_before(CacheAddress end, const Value& content) {
    std::memcpy(memory_at(end) - sizeof content, &content, sizeof content);
  }
  /// Passes over bytes that were put there in another way.
  void skip(size_t size) { next_ += size; }
  /// Pads with `int3`.
  void align(unsigned alignment) {
    while (value(here()) % alignment != 0) bytes(0xcc);
  }

  // ---- Moves ----

  void mov(Reg to, Mem from) { with_memory(0x8b, wide, number(to), from); }
  void mov(Mem to, Reg from) { with_memory(0x89, wide, number(from), to); }
  void mov(Reg to, Reg from) { with_register(0x8b, wide, number(to), from); }
  void mov32(Reg to, Reg from) { with_register(0x8b, narrow, number(to), from); }
  void mov(Reg to, uint64_t constant) {
    const bool is_large = constant > UINT32_MAX;
    with_register_in_opcode(0xb8, is_large, to);
    if (is_large) {
      data(constant);
    } else {
      data(static_cast<uint32_t>(constant));
    }
  }
  void mov(Mem to, int32_t constant) { with_memory_and_constant(0xc7, wide, 0, to, constant); }
  void mov32(Reg to, Mem from) { with_memory(0x8b, narrow, number(to), from); }
  void mov32(Mem to, Reg from) { with_memory(0x89, narrow, number(from), to); }
  void mov32(Mem to, uint32_t constant) { with_memory_and_constant(0xc7, narrow, 0, to, constant); }
  void mov8(Reg to, Mem from) { with_memory(0x8a, narrow, number(to), from); }
  void movzx8(Reg to, Reg from) { with_register(0x0fb6, narrow, number(to), from); }
  void movzx8(Reg to, Mem from) { with_memory(0x0fb6, narrow, number(to), from); }
  void movzx16(Reg to, Reg from) { with_register(0x0fb7, narrow, number(to), from); }
  void movzx16(Reg to, Mem from) { with_memory(0x0fb7, narrow, number(to), from); }
  void set(Condition condition, Mem place) { with_memory(0x0f90 + condition, narrow, 0, place); }
  void push(int32_t constant) {
    bytes(0x68);
    data(constant);
  }
  void push(Mem from) { with_memory(0xff, narrow, 6, from); }
  void pop(Reg to) { with_register_in_opcode(0x58, narrow, to); }

  // ---- Arithmetic that leaves the flags alone ----

  void lea(Reg to, Mem from) { with_memory(0x8d, wide, number(to), from); }
  void bswap(Reg reg) { with_register_in_opcode(0x0fc8, wide, reg); }
  void bitwise_not(Reg reg) { with_register(0xf7, wide, 2, reg); }
  void rorx32(Reg to, Reg from, unsigned bits) {
    bytes(0xc4, vex_extensions(number(to), from) | 0x03, 0x7b, 0xf0, modrm(3, number(to), number(from)), bits);
  }

  // ---- Arithmetic that changes them ----

  void shr32(Reg reg, unsigned bits) {
    with_register(0xc1, narrow, 5, reg);
    bytes(bits);
  }
  void and32(Reg reg, uint32_t mask) {
    with_register(0x81, narrow, 4, reg);
    data(mask);
  }
  void bitwise_and(Reg reg, int8_t mask) {
    with_register(0x83, wide, 4, reg);
    bytes(mask);
  }
  /// The low byte of `field` is its first bit, and the next byte its length.
  void bextr32(Reg to, Reg from, Reg field) {
    bytes(0xc4, vex_extensions(number(to), from) | 0x02, (~number(field) & 15) << 3, 0xf7,
          modrm(3, number(to), number(from)));
  }
  void and32(Reg reg, Mem mask) { with_memory(0x23, narrow, number(reg), mask); }
  void imul32(Reg to, Reg from, uint32_t factor) {
    with_register(0x69, narrow, number(to), from);
    data(factor);
  }
  void dec32(Mem place) { with_memory(0xff, narrow, 1, place); }
  void inc(Reg reg) { with_register(0xff, wide, 0, reg); }
  void inc(Mem place) { with_memory(0xff, wide, 0, place); }
  void add(Mem place, int32_t constant) {
    if (fits_int8(constant)) {
      with_memory_and_constant(0x83, wide, 0, place, static_cast<int8_t>(constant));
    } else {
      with_memory_and_constant(0x81, wide, 0, place, constant);
    }
  }
  void add(Reg to, Mem from) { with_memory(0x03, wide, number(to), from); }
  void add(Mem place, Reg amount) { with_memory(0x01, wide, number(amount), place); }
  void add32(Reg to, uint32_t constant) {
    with_register(0x81, narrow, 0, to);
    data(constant);
  }
  void adc(Reg to, Reg from) { with_register(0x13, wide, number(to), from); }
  void sub(Reg to, Mem from) { with_memory(0x2b, wide, number(to), from); }
  void cmp(Reg left, Mem right) { with_memory(0x3b, wide, number(left), right); }
  void cmp(Mem left, Reg right) { with_memory(0x39, wide, number(right), left); }
  void cmp(Mem left, int32_t right) { with_memory_and_constant(0x81, wide, 7, left, right); }
  void cmp(Reg left, int32_t right) {
    if (fits_int8(right)) {
      with_register(0x83, wide, 7, left);
      bytes(right);
    } else {
      with_register(0x81, wide, 7, left);
      data(right);
    }
  }
  void cmp32(Mem left, uint32_t right) { with_memory_and_constant(0x81, narrow, 7, left, right); }
  void cmp8(Mem left, uint8_t right) { with_memory_and_constant(0x80, narrow, 7, left, right); }

  /// `lahf`, and `seto al` for the one status flag that it lacks.
  void flags_to_rax() {
    bytes(0x9f);
    with_register(0x0f90 + if_overflow, narrow, 0, Reg::rax);
  }
  /// `add al, 0x7f`, which overflows if OF was set, and `sahf`.
  void flags_from_rax() { bytes(0x04, 0x7f, 0x9e); }

  // ---- Branches ----

  void syscall() { bytes(0x0f, 0x05); }
  void trap() { bytes(0xcc); }
  void ret() { bytes(0xc3); }
  void jmp(Mem through) { with_memory(0xff, narrow, 4, through); }
  void call(Mem through) { with_memory(0xff, narrow, 2, through); }

  /// A direct branch returns its own end, by which `aim` or `aim_short` can give it its target later.
  CacheAddress call(CacheAddress target) {
    bytes(0xe8);
    return relative(target);
  }
  CacheAddress jump(Condition condition, CacheAddress target) {
    opcode(condition == always ? 0xe9 : 0x0f80 + condition);
    return relative(target);
  }
  CacheAddress jump_short(Condition condition) {
    bytes(condition == always ? 0xeb : 0x70 + condition, 0);
    return here();
  }
  CacheAddress jrcxz() {
    bytes(0xe3, 0);
    return here();
  }

  /// These two are padded so that one store can change their target while another thread runs them.
  CacheAddress patchable_call() {
    keep_displacement_whole(1);
    return call(here());
  }
  CacheAddress patchable_jump(Condition condition) {
    keep_displacement_whole(condition == always ? 1 : 2);
    return jump(condition, here());
  }

  void aim(CacheAddress end_of_jump, CacheAddress target) {
    patch_before(end_of_jump, static_cast<int32_t>(target - end_of_jump));
  }
  void aim_short(CacheAddress end_of_jump, CacheAddress target) {
    if (!fits_int8(target - end_of_jump)) invariant_broken("a short jump does not reach its target");
    patch_before(end_of_jump, static_cast<int8_t>(target - end_of_jump));
  }

  // ---- Vectors: `vmovdqu [base+displacement], ymm`, and its forms for zmm and mask registers ----

  void store_ymm(Reg base, int32_t displacement, unsigned vector) {
    bytes(0xc4, vex_extensions(vector, base) | 0x01, 0x7e, 0x7f);
    long_operand(vector, base, displacement);
  }
  void store_zmm(Reg base, int32_t displacement, unsigned vector) {
    bytes(0x62, vex_extensions(vector, base) | (vector < 16 ? 0x11 : 0x01), 0xfe, 0x48, 0x7f);
    long_operand(vector, base, displacement);
  }
  void store_mask(Reg base, int32_t displacement, unsigned mask, bool all_64_bits) {
    bytes(0xc4, vex_extensions(mask, base) | 0x01, all_64_bits ? 0xf8 : 0x78, 0x91);
    long_operand(mask, base, displacement);
  }

  /// Turns the RIP-relative operand of an instruction that has been emitted into `[base+0]`, which is just as long.
  /// The instruction's prefix stays, so `base` must be in the half of the registers that it names.
  void rebase_operand(CacheAddress modrm_byte, Reg base) {
    uint8_t* const place = memory_at(modrm_byte);
    *place = static_cast<uint8_t>(modrm(2, *place >> 3, number(base)));
    std::memset(place + 1, 0, sizeof(int32_t));
  }

 private:
  static constexpr bool wide = true;
  static constexpr bool narrow = false;
  // In a ModRM or SIB byte, these two numbers do not name a register.
  static constexpr unsigned sib_follows = 4;  // As an index, none.
  static constexpr unsigned no_base = 5;      // In the ModRM byte itself, RIP.

  static unsigned modrm(unsigned mode, unsigned reg, unsigned rm) { return mode << 6 | (reg & 7) << 3 | (rm & 7); }
  static unsigned sib(unsigned scale, unsigned index, unsigned base) {
    return modrm(std::countr_zero(scale), index, base);
  }
  /// The high bits of the register numbers, which VEX and EVEX store inverted.
  static unsigned vex_extensions(unsigned reg, Reg base) { return ~((reg & 8) << 4 | (number(base) & 8) << 2) & 0xe0; }

  void bytes(auto... each) { (data(static_cast<uint8_t>(each)), ...); }
  void opcode(unsigned code) {
    if (code > 0xff) bytes(code >> 8);
    bytes(code);
  }
  void rex(bool is_wide, unsigned reg, unsigned index, unsigned base) {
    const unsigned bits = (is_wide ? 8 : 0) | (reg & 8) >> 1 | (index & 8) >> 2 | (base & 8) >> 3;
    if (bits != 0) bytes(0x40 | bits);
  }
  [[gnu::noinline]] void add_moving_field(Field holds, CacheAddress end) {
    if (holds != Field::constant) moving_fields_->push_back({end + -int64_t{sizeof(int32_t)}, holds});
  }
  CacheAddress relative(CacheAddress target, Field holds = Field::cache_distance) {
    data(static_cast<int32_t>(target - (here() + sizeof(int32_t))));
    note(holds);
    return here();
  }
  /// Adds prefixes that do nothing, until the next branch's displacement lies within one fetch of the processor's.
  void keep_displacement_whole(unsigned opcode_bytes) {
    constexpr unsigned fetch_bytes = 16;
    while ((value(here()) + opcode_bytes) % fetch_bytes > fetch_bytes - sizeof(int32_t)) bytes(0x2e);
  }

  void long_operand(unsigned reg, Reg base, int32_t displacement) {
    bytes(modrm(2, reg, sib_follows), sib(1, sib_follows, number(base)));
    data(displacement);
  }
  void with_register_in_opcode(unsigned code, bool is_wide, Reg operand) {
    rex(is_wide, 0, 0, number(operand));
    opcode(code + (number(operand) & 7));
  }
  void with_register(unsigned code, bool is_wide, unsigned reg, Reg operand) {
    rex(is_wide, reg, 0, number(operand));
    opcode(code);
    bytes(modrm(3, reg, number(operand)));
  }
  template <typename Constant>
  void with_memory_and_constant(unsigned code, bool is_wide, unsigned extension, Mem operand, Constant constant) {
    with_memory(code, is_wide, extension, operand, sizeof constant);
    data(constant);
  }
  [[gnu::always_inline]] void with_memory(unsigned code, bool is_wide, unsigned reg, Mem operand, int bytes_after = 0) {
    if (operand.prefix == BasePrefix::gs && gs_base_ != CacheAddress::none) {
      rex(is_wide, reg, 0, 0);
      opcode(code);
      bytes(modrm(0, reg, no_base));
      relative(gs_base_ + (operand.displacement - bytes_after),
               operand.displacement < 0 ? Field::slot_distance : Field::counter_distance);
      return;
    }
    if (operand.prefix != BasePrefix::none) bytes(operand.prefix == BasePrefix::fs ? 0x64 : 0x65);
    if (operand.address32) bytes(0x67);
    const unsigned base = number(operand.base);
    const unsigned index = operand.index == Reg::none ? sib_follows : number(operand.index);
    rex(is_wide, reg, index, base);
    opcode(code);
    if (operand.base == Reg::none) {
      bytes(modrm(0, reg, sib_follows), sib(operand.scale, index, no_base));
      data(operand.displacement);
      if (operand.prefix == BasePrefix::gs && operand.displacement >= 0) note(Field::counter_offset);
      return;
    }
    unsigned mode = fits_int8(operand.displacement) ? 1 : 2;
    if (operand.displacement == 0 && (base & 7) != no_base) mode = 0;
    if (operand.index != Reg::none || (base & 7) == sib_follows) {
      bytes(modrm(mode, reg, sib_follows), sib(operand.scale, index, base));
    } else {
      bytes(modrm(mode, reg, base));
    }
    if (mode == 1) bytes(operand.displacement);
    if (mode == 2) data(operand.displacement);
  }

  uint8_t* next_ = nullptr;
  uintptr_t distance_ = 0;  ///< From where the code will run to where it is written.
  CacheAddress gs_base_ = CacheAddress::none;
  std::vector<MovingField>* moving_fields_ = nullptr;
};

}  // namespace whittle::x86
