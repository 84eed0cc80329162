#include "engine/translate/instruments/cache_checks.h"

#include "engine/models/trace.h"

namespace whittle::engine {
namespace {

using models::CacheTables;
using models::Cell;
using models::CellTable;
using x86::Mem;
using x86::Reg;
using Data = CheckPlan::Step::Data;

constexpr Mem in_tables(size_t offset, Reg index = Reg::none) {
  return {reserved::tables, static_cast<int32_t>(offset), index};
}
Mem found_line(const CellTable& cells) { return in_tables(cells.offset + offsetof(Cell, line), reserved::cell); }
Mem found_time(const CellTable& cells) { return in_tables(cells.offset + offsetof(Cell, used), reserved::cell); }

bool is_fetch(uint32_t tag) { return (tag & trace::fetch) != 0; }
bool uses_rax(const Instruction& instruction) { return (instruction.shape->registers_used & bit(Reg::rax)) != 0; }

}  // namespace

// ---- Flags ----

/// True if the flags can stay in rax from this instruction's tests to the next ones.
bool CacheChecks::flags_can_wait(size_t index) const {
  for (; fragment_.request.code.stable && index + 1 < body_.size(); ++index) {
    const x86::Shape& shape = *body_[index].shape;
    if (!shape.plain || shape.touches_flags || shape.lanes.count != 0 || uses_rax(body_[index])) return false;
    if (steps_[index + 1].has_tests()) return true;
  }
  return false;
}

void CacheChecks::save_flags() {
  if ((writer_.position.flags & Mark::flags_in_rax) != 0) return;
  emit.mov(in_tables(offsetof(CacheTables, rax)), Reg::rax);
  emit.flags_to_rax();
  writer_.position.flags |= Mark::flags_in_rax;
}

void CacheChecks::restore_flags() {
  if ((writer_.position.flags & Mark::flags_in_rax) == 0) return;
  emit.flags_from_rax();
  emit.mov(Reg::rax, in_tables(offsetof(CacheTables, rax)));
  writer_.position.flags &= ~Mark::flags_in_rax;
}

// ---- Tests ----

const CellTable& CacheChecks::cells_for(uint32_t tag) const {
  return is_fetch(tag) ? fragment_.options.code_cells : fragment_.options.data_cells;
}

/// Emits into the cold stream, where the address must be in its register. The call runs on the small stack below the
/// tables, since the program may be using what lies below its own stack pointer.
void CacheChecks::call_for_miss(uint32_t tag) {
  x86::Assembler& cold = writer_.cold;
  cold.xchg(reserved::tables, Reg::rsp);
  cold.push(static_cast<int32_t>(tag));
  cold.note(x86::Field::counter_in_tag);
  cold.call(is_fetch(tag) ? fragment_.options.glue.missed_code : fragment_.options.glue.missed_data);
  cold.xchg(reserved::tables, Reg::rsp);
}

void CacheChecks::test_address(const CellTable& cells, unsigned size, CacheAddress missed) {
  if (fragment_.options.host_has_bmi2) {
    emit.rorx32(reserved::cell, reserved::address, cells.shift);
  } else {
    emit.mov32(reserved::cell, reserved::address);
    emit.shr32(reserved::cell, cells.shift);
  }
  emit.and32(reserved::cell, cells.mask);
  emit.sub(reserved::address, found_line(cells));
  emit.cmp(reserved::address, static_cast<int32_t>(cells.line_bytes - size));
  emit.jump(x86::if_above, missed);
}

void CacheChecks::stamp(Mem used, bool is_fetch) {
  if (!time_is_unused_[is_fetch ? 1 : 0]) {
    emit.inc(reserved::clock);
    time_is_unused_.fill(true);
  }
  emit.mov(used, reserved::clock);
  time_is_unused_[is_fetch ? 1 : 0] = false;
}

void CacheChecks::check_address(uint32_t tag) {
  const CellTable& cells = cells_for(tag);
  if (trace::size_in(tag) <= cells.line_bytes && fragment_.options.uses(Optimisation::inline_hits)) {
    test_address(cells, trace::size_in(tag), writer_.cold.here());
    stamp(found_time(cells), is_fetch(tag));
    writer_.cold.add(reserved::address, found_line(cells));  // Undoes the test's subtraction.
  } else {
    emit.jump(x86::always, writer_.cold.here());
    time_is_unused_[is_fetch(tag) ? 1 : 0] = false;
  }
  call_for_miss(tag);
  writer_.cold.jump(x86::always, emit.here());
}

void CacheChecks::check_constant(Address address, uint32_t tag) {
  const CellTable& cells = cells_for(tag);
  const Address end = address + trace::size_in(tag);
  if (!is_near(address) || !is_near(end) || !fragment_.options.uses(Optimisation::inline_hits)) {
    emit.mov(reserved::address, value(address));
    return check_address(tag);
  }
  for (Address line = cells.line_of(address); line < end; line += cells.line_bytes) {
    emit.cmp(in_tables(cells.offset_of(line) + offsetof(Cell, line)), static_cast<int32_t>(line));
    emit.jump(x86::if_not_equal, writer_.cold.here());
  }
  for (Address line = cells.line_of(address); line < end; line += cells.line_bytes) {
    stamp(in_tables(cells.offset_of(line) + offsetof(Cell, used)), is_fetch(tag));
  }
  writer_.cold.mov(reserved::address, value(address));
  call_for_miss(tag);
  writer_.cold.jump(x86::always, emit.here());
}

// ---- Accesses ----

/// Returns the tag by which the trace will report a miss.
uint32_t CacheChecks::add_miss_counters(const Instruction& instruction, const x86::Access& access) {
  const uint32_t first = access.write ? writer_.add_probe(instruction, {"D1mw"_event, "DLmw"_event}, "Dw"_event)
                                      : writer_.add_probe(instruction, {"D1mr"_event, "DLmr"_event}, "Dr"_event);
  return trace::access_tag(first, access.size);
}

void CacheChecks::fetch(size_t index) {
  const Address last = fragment_.end(body_[index]) - 1;
  const Address first = steps_[index].starts_in_seen_line ? last : fragment_.address(body_[index]);
  if (steps_[index].flags_live) save_flags();
  const uint32_t counter = writer_.add_probe(body_[index], {"I1mr"_event, "ILmr"_event});
  check_constant(first, trace::access_tag(counter, last - first + 1) | trace::fetch);
}

void CacheChecks::access(size_t index, const x86::Access& access) {
  const Instruction& instruction = body_[index];
  const uint32_t tag = add_miss_counters(instruction, access);
  const bool is_constant = access.base == Reg::none && instruction.shape->memory == Mem{};
  if (!is_constant) {
    if (uses_rax(instruction)) restore_flags();
    writer_.form_address(instruction, access, reserved::address, reserved::cell);
  }
  if (steps_[index].flags_live) save_flags();
  if (is_constant) {
    check_constant(fragment_.operand_address(instruction), tag);
  } else {
    check_address(tag);
  }
}

/// Tests the lowest and the highest byte of a run of accesses to the stack. If either misses, each access is played.
void CacheChecks::stack_run(size_t index) {
  run_end_ = steps_[index].run_end;
  writer_.position.flags |= Mark::tested_ahead;
  if (steps_[index].flags_live) save_flags();
  members_.clear();
  int32_t lowest = INT32_MAX;
  int32_t highest = INT32_MIN;
  for (; index < run_end_; ++index) {
    if (steps_[index].data != Data::in_run) continue;
    const x86::Access& access = body_[index].shape->accesses[0];
    members_.push_back({steps_[index].from_stack, add_miss_counters(body_[index], access)});
    lowest = std::min(lowest, steps_[index].from_stack);
    highest = std::max(highest, steps_[index].from_stack + access.size - 1);
  }
  if (members_.size() <= 2 || !fragment_.options.uses(Optimisation::inline_hits)) {
    for (const RunMember& member : members_) {
      emit.lea(reserved::address, {Reg::rsp, member.from_stack});
      check_address(member.tag);
    }
    return;
  }
  const CellTable& cells = fragment_.options.data_cells;
  for (const int32_t edge : {lowest, highest}) {
    emit.lea(reserved::address, {Reg::rsp, edge});
    test_address(cells, 1, writer_.cold.here());
    // Two neighbouring lines are in different sets, so they can share a time.
    if (edge == lowest) {
      stamp(found_time(cells), false);
    } else {
      emit.mov(found_time(cells), reserved::clock);
    }
  }
  for (const RunMember& member : members_) {
    writer_.cold.lea(reserved::address, {Reg::rsp, member.from_stack});
    call_for_miss(member.tag);
  }
  writer_.cold.jump(x86::always, emit.here());
}

// ---- Around each instruction ----

void CacheChecks::enter_block(const Block& block) {
  body_ = fragment_.body(block);
  steps_ = plan_.steps(block);
  time_is_unused_.fill(false);
}

void CacheChecks::before(const Block& /*block*/, size_t index) {
  const CheckPlan::Step& step = steps_[index];
  const x86::Shape& shape = *body_[index].shape;
  if (step.fetch) fetch(index);
  if (step.data == Data::own_test) for_each_access(shape, [&](const x86::Access& each) { access(index, each); });
  if (step.data == Data::repeated)
    writer_.add_probe(body_[index], {}, shape.accesses[0].write ? "Dw"_event : "Dr"_event);
  if (step.run_end != 0) stack_run(index);
  if (step.has_tests() && !flags_can_wait(index)) restore_flags();
}

void CacheChecks::after(const Block& /*block*/, size_t index) {
  if (index + 1 >= run_end_) writer_.position.flags &= ~Mark::tested_ahead;
  const x86::Shape& shape = *body_[index].shape;
  // Playing the trace of these takes times from the clock.
  if (shape.repeats || shape.lanes.count != 0) time_is_unused_.fill(false);
}

}  // namespace whittle::engine
