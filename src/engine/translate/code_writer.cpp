#include "engine/translate/code_writer.h"

#include <algorithm>

namespace whittle::engine {
namespace {

using models::CacheTables;
using x86::Mem;
using x86::Reg;

constexpr Mem saved_clock = {reserved::tables, offsetof(CacheTables, clock)};

/// Where the program's value of a reserved register is kept.
Mem home(Reg reg) {
  if (reg == reserved::tables) return slot::program_r11;
  const size_t position = std::ranges::find(reserved::kept_in_tables, reg) - reserved::kept_in_tables.begin();
  const size_t offset = offsetof(CacheTables, program_registers) + (position * sizeof(uint64_t));
  return {reserved::tables, static_cast<int32_t>(offset)};
}

}  // namespace

void CodeWriter::note_fields_of(const CacheExit& exit, CacheAddress record) {
  const auto note = [&](x86::Field holds, size_t offset) {
    cold.note(holds, record + static_cast<int64_t>(offset + sizeof(uint32_t)));
  };
  if (exit.origin != CacheAddress::none) note(x86::Field::cache_address, offsetof(CacheExit, origin));
  if (exit.target == Address::null || exit.kind == CacheExit::Kind::allocator_returns) return;
  const bool is_in_cache = exit.kind == CacheExit::Kind::string_routine_entered;
  note(is_in_cache ? x86::Field::cache_address : x86::Field::program_address, offsetof(CacheExit, target));
}

Reg CodeWriter::programs_value(Reg reg, Reg spare) {
  if ((bit(reg) & fragment.options.reserved_registers() & ~lent_) == 0) return reg;
  emit.mov(spare, home(reg));
  return spare;
}

void CodeWriter::form_address(const Instruction& instruction, const x86::Access& access, Reg to, Reg spare) {
  if (access.base != Reg::none) return emit.lea(to, {access.base, access.displacement});
  const Mem& original = instruction.shape->memory;
  Mem memory = operand(instruction, to);
  const bool base_holds_far_address = memory.base != original.base;
  if (!base_holds_far_address) memory.base = programs_value(memory.base, to);
  memory.index = programs_value(memory.index, spare);
  memory.prefix = x86::BasePrefix::none;
  emit.lea(to, memory);
  if (original.prefix != x86::BasePrefix::fs) return;
  emit.mov(spare, slot::fs_base);
  emit.lea(to, {to, 0, spare});
}

// The others' homes are reached through `reserved::tables`, so that is lent last and reclaimed first.
void CodeWriter::lend_registers(const Instruction& instruction) {
  // The runtime gathers all of the program's registers when it serves an instruction.
  if (lent_ != 0 || instruction.flow == x86::Flow::service) return;
  const x86::Shape& shape = *instruction.shape;
  lent_ = shape.registers_used & fragment.options.reserved_registers();
  if (lent_ == 0) return;
  if (is_lent(reserved::clock)) {
    emit.mov(saved_clock, reserved::clock);
    position.flags |= Mark::clock_lent;
  }
  const auto load = [&](Reg reg) {
    if (is_lent(reg) && shape.overwritten != reg) emit.mov(reg, home(reg));
  };
  std::ranges::for_each(reserved::kept_in_tables, load);
  load(reserved::tables);
}

void CodeWriter::reclaim_registers(const Instruction& instruction) {
  if (lent_ == 0) return;
  const auto store = [&](Reg reg) {
    if ((lent_ & instruction.shape->registers_written & bit(reg)) != 0) emit.mov(home(reg), reg);
  };
  store(reserved::tables);
  if (is_lent(reserved::tables)) emit.mov(reserved::tables, slot::tables);
  std::ranges::for_each(reserved::kept_in_tables, store);
  if (is_lent(reserved::clock)) emit.mov(reserved::clock, saved_clock);
  position.flags &= ~Mark::clock_lent;
  lent_ = 0;
}

}  // namespace whittle::engine
