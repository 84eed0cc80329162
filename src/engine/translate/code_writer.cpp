#include "engine/translate/code_writer.h"

#include <algorithm>
#include <utility>

namespace whittle::engine {
namespace {

using models::CacheTables;
using x86::Mem;
using x86::Reg;

constexpr Mem saved_clock = reserved::in_tables(offsetof(CacheTables, clock));

/// Where the program's value of a reserved register is kept.
Mem home(Reg reg) {
  if (reg == reserved::tables) return slot::program_r11;
  const size_t position = std::ranges::find(reserved::kept_in_tables, reg) - reserved::kept_in_tables.begin();
  const size_t offset = offsetof(CacheTables, program_registers) + (position * sizeof(uint64_t));
  return reserved::in_tables(offset);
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

Reg CodeWriter::programs_value(x86::Assembler& code, Reg reg, Reg spare) {
  if (reg == Reg::rax && (position.flags & Mark::flags_in_rax) != 0) {
    code.mov(spare, reserved::in_tables(offsetof(CacheTables, rax)));
    return spare;
  }
  if ((bit(reg) & fragment.options.reserved_registers() & ~lent_) == 0) return reg;
  code.mov(spare, home(reg));
  return spare;
}

void CodeWriter::form_address(x86::Assembler& code, const Instruction& instruction, const x86::Access& access,
                              int32_t distance, Reg to, Reg spare) {
  if (access.base != Reg::none)
    return code.lea(to, {programs_value(code, access.base, to), access.displacement + distance});
  Mem memory = instruction.shape->memory;
  const auto displacement = static_cast<int64_t>(fragment.operand_address(instruction) + distance);
  if (x86::fits_int32(displacement)) {
    memory.displacement = static_cast<int32_t>(displacement);
    memory.base = programs_value(code, memory.base, to);
  } else {
    code.mov(to, static_cast<uint64_t>(displacement));
    memory.base = to;
  }
  memory.index = programs_value(code, memory.index, spare);
  const bool is_thread_local = std::exchange(memory.prefix, x86::BasePrefix::none) == x86::BasePrefix::fs;
  if (is_thread_local && memory == Mem{.displacement = memory.displacement}) {
    code.mov(to, slot::fs_base);
    return code.lea(to, {to, memory.displacement});
  }
  if (memory != Mem{to}) code.lea(to, memory);
  if (!is_thread_local) return;
  code.mov(spare, slot::fs_base);
  code.lea(to, {to, 0, spare});
}

// The others' homes are reached through `reserved::tables`, so that is lent last and reclaimed first.
void CodeWriter::lend_registers(std::span<const Instruction> instructions) {
  // The runtime gathers all of the program's registers when it serves an instruction.
  if (lent_ != 0 || !fragment.options.cache_sim || instructions.front().flow == x86::Flow::service) return;
  x86::RegSet needed = 0;
  for (const Instruction& instruction : instructions) {
    const x86::RegSet used = instruction.shape->registers_used & reserved::all;
    needed |= used & ~lent_ & ~bit(instruction.shape->replaced);
    lent_ |= used;
  }
  if (lent_ == 0) return;
  borrowers_left_ = instructions.size();
  changed_ = 0;
  if (is_lent(reserved::clock)) {
    emit.mov(saved_clock, reserved::clock);
    position.flags |= Mark::clock_lent;
  }
  const auto load = [&](Reg reg) {
    if ((needed & bit(reg)) != 0) emit.mov(reg, home(reg));
  };
  std::ranges::for_each(reserved::kept_in_tables, load);
  load(reserved::tables);
}

void CodeWriter::reclaim_registers(const Instruction& instruction) {
  if (lent_ == 0) return;
  changed_ |= lent_ & instruction.shape->registers_written;
  if (--borrowers_left_ != 0) return;
  const auto store = [&](Reg reg) {
    if ((changed_ & bit(reg)) != 0) emit.mov(home(reg), reg);
  };
  store(reserved::tables);
  if (is_lent(reserved::tables)) emit.mov(reserved::tables, slot::tables);
  std::ranges::for_each(reserved::kept_in_tables, store);
  if (is_lent(reserved::clock)) emit.mov(reserved::clock, saved_clock);
  position.flags &= ~Mark::clock_lent;
  lent_ = 0;
}

}  // namespace whittle::engine
