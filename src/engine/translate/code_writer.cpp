#include "engine/translate/code_writer.h"

#include <utility>

namespace whittle::engine {
namespace {

using x86::Mem;
using x86::Reg;

constexpr Mem saved_clock = {reserved::tables, offsetof(Tables, clock)};
constexpr std::array with_homes_in_tables = {reserved::cell, reserved::address, reserved::clock};

Mem home(Reg reg) {
  if (reg == reserved::tables) return slot::tables_home;
  return {reserved::tables, static_cast<int32_t>(offsetof(Tables, homes) + (8 * (number(reg) - number(Reg::r8))))};
}

}  // namespace

Reg CodeWriter::programs_value(Reg reg, Reg spare) {
  if ((bit(reg) & fragment.options.reserved_registers() & ~lent_) == 0) return reg;
  emit.mov(spare, home(reg));
  return spare;
}

void CodeWriter::form_address(const Instruction& instruction, const x86::Access& access, Reg to, Reg spare) {
  if (access.base != Reg::none) return emit.lea(to, {access.base, access.displacement});
  Mem memory = operand(instruction, to);
  const bool is_thread_local = std::exchange(memory.segment, x86::Segment::none) == x86::Segment::fs;
  if (memory.base != to || instruction.shape->memory.base == to) memory.base = programs_value(memory.base, to);
  memory.index = programs_value(memory.index, spare);
  emit.lea(to, memory);
  if (!is_thread_local) return;
  emit.mov(spare, slot::fs_base);
  emit.lea(to, {to, 0, spare});
}

void CodeWriter::lend_registers(const x86::Shape& shape) {
  lent_ = shape.registers_used & fragment.options.reserved_registers();
  if (lent_ == 0) return;
  if (is_lent(reserved::clock)) {
    emit.mov(saved_clock, reserved::clock);
    position.flags |= Mark::clock_lent;
  }
  const auto load = [&](Reg reg) {
    if (is_lent(reg) && shape.overwritten != reg) emit.mov(reg, home(reg));
  };
  std::ranges::for_each(with_homes_in_tables, load);
  load(reserved::tables);
}

void CodeWriter::reclaim_registers(const x86::Shape& shape) {
  if (lent_ == 0) return;
  const auto store = [&](Reg reg) {
    if ((lent_ & shape.registers_written & bit(reg)) != 0) emit.mov(home(reg), reg);
  };
  store(reserved::tables);
  if (is_lent(reserved::tables)) emit.mov(reserved::tables, slot::tables);
  std::ranges::for_each(with_homes_in_tables, store);
  if (is_lent(reserved::clock)) emit.mov(reserved::clock, saved_clock);
  position.flags &= ~Mark::clock_lent;
  lent_ = 0;
}

}  // namespace whittle::engine
