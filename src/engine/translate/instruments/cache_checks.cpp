#include "engine/translate/instruments/cache_checks.h"

#include <bit>
#include <utility>

#include "engine/models/trace.h"

namespace whittle::engine {
namespace {

using models::CacheTables;
using models::Cell;
using models::CellTable;
using reserved::in_tables;
using x86::Mem;
using x86::Reg;
using Data = CheckPlan::Step::Data;

/// A field of the cell that a test has found.
Mem in_cell(const CellTable& cells, size_t field, uint8_t scale = 1) {
  Mem place = in_tables(cells.offset + field);
  place.index = reserved::cell;
  place.scale = scale;
  return place;
}

bool is_fetch(uint32_t tag) { return (tag & trace::fetch) != 0; }
bool uses_rax(const Instruction& instruction) { return (instruction.shape->registers_used & bit(Reg::rax)) != 0; }

/// A wrong guess only costs time. Code that reads text or packed data tends to have an index that counts bytes, or to
/// take a few bytes at a time with no displacement.
bool is_probably_aligned(const Fragment& fragment, const Instruction& instruction, const x86::Access& access) {
  if (access.size == 1 || access.base == Reg::rsp) return std::has_single_bit(access.size);
  if (access.size > sizeof(uint64_t) || !std::has_single_bit(access.size)) return false;
  const Mem& memory = instruction.shape->memory;
  const uint64_t displacement = value(fragment.operand_address(instruction));
  if (displacement % access.size != 0) return false;
  if (memory.index != Reg::none) return memory.scale >= access.size;
  return displacement != 0 || memory.base == Reg::rsp || access.size == sizeof(uint64_t);
}

}  // namespace

// ---- Flags ----

/// True if the flags can stay in rax from this instruction's tests to the next ones.
bool CacheChecks::flags_can_wait(const Block& block, size_t index) const {
  for (; fragment_.request.code.stable && index + 1 < body_.size(); ++index) {
    const x86::Shape& shape = *body_[index].shape;
    const bool is_ordinary = shape.flow == x86::Flow::next && !shape.repeats && shape.lanes.count == 0;
    const bool is_copied =
        body_[index].is_plain() || (shape.rip_relative && is_near(fragment_.operand_address(body_[index])));
    if (!is_ordinary || !is_copied || shape.touches_flags || uses_rax(body_[index])) return false;
    if (block.may_leave_before(index + 1)) return false;
    if (steps_[index + 1].has_tests) return true;
  }
  return false;
}

void CacheChecks::save_flags() {
  if (!are_flags_live_ || (writer_.position.flags & Mark::flags_in_rax) != 0) return;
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

// ---- The clock ----

// A miss advances the clock by itself, which can only leave fewer lines with the present time.
void CacheChecks::advance_clock() {
  emit.inc(reserved::clock);
  time_ = {.is_used_for_data = false, .code_sets = 0};
}

void CacheChecks::take_time_for_data(bool may_share) {
  if (time_.is_used_for_data && !may_share) advance_clock();
  time_.is_used_for_data = true;
}

void CacheChecks::take_time_for_code(uint64_t sets) {
  if ((time_.code_sets & sets) != 0) advance_clock();
  time_.code_sets |= sets;
}

// ---- Tests, which jump to the cold stream's end if they fail ----

void CacheChecks::form_address(x86::Assembler& code, const Operand& operand) {
  writer_.form_address(code, operand.instruction, operand.access, operand.distance, reserved::address, reserved::cell);
}

/// With the address in its register.
void CacheChecks::test_address(const CellTable& cells, unsigned size) {
  if (fragment_.options.host_has_bmi2) {
    emit.rorx32(reserved::cell, reserved::address, cells.shift);
  } else {
    emit.mov32(reserved::cell, reserved::address);
    emit.shr32(reserved::cell, cells.shift);
  }
  emit.and32(reserved::cell, cells.mask);
  emit.sub(reserved::address, in_cell(cells, offsetof(Cell, line)));
  emit.cmp(reserved::address, static_cast<int32_t>(cells.line_bytes - size));
  emit.jump(x86::if_above, writer_.cold.here());
}

/// Returns where the line's time is.
Mem CacheChecks::test_operand(const Operand& operand, unsigned size, bool is_aligned) {
  const CellTable& cells = fragment_.options.data_cells;
  form_address(emit, operand);
  save_flags();
  // The shorter test must clear bit 5, so it cannot tell whether a whole line is aligned.
  if (!is_aligned || size > cells.line_bytes / 2 || !fragment_.options.host_has_bmi2 || !cells.suits_extraction()) {
    test_address(cells, size);
    return in_cell(cells, offsetof(Cell, used));
  }
  constexpr uint8_t scale = sizeof(Cell) / 2;
  emit.bitwise_and(reserved::address, static_cast<int8_t>(-cells.line_bytes | (size - 1)));
  emit.bextr32(reserved::cell, reserved::address, reserved::tables);
  emit.cmp(in_cell(cells, offsetof(Cell, line), scale), reserved::address);
  emit.jump(x86::if_not_equal, writer_.cold.here());
  return in_cell(cells, offsetof(Cell, used), scale);
}

/// Emits into the cold stream, where the address must be in its register. The call runs on the small stack below the
/// tables, since the program may be using what lies below its own stack pointer.
void CacheChecks::call_for_miss(uint32_t tag) {
  x86::Assembler& cold = writer_.cold;
  cold.mov(reserved::cell, Reg::rsp);
  cold.lea(Reg::rsp, in_tables(0));
  cold.push(static_cast<int32_t>(tag));
  cold.note(x86::Field::counter_in_tag);
  cold.call(is_fetch(tag) ? fragment_.options.glue.missed_code : fragment_.options.glue.missed_data);
  cold.mov(Reg::rsp, reserved::cell);
}

void CacheChecks::check_constant(Address address, uint32_t tag, bool may_share_time) {
  const TranslatorOptions& options = fragment_.options;
  const CellTable& cells = is_fetch(tag) ? options.code_cells : options.data_cells;
  const Address end = address + trace::size_in(tag);
  save_flags();
  if (!options.uses(Optimisation::inline_hits) || end + cells.line_bytes < address) {
    emit.jump(x86::always, writer_.cold.here());
    time_ = {};
  } else {
    for (Address line = cells.line_of(address); line < end; line += cells.line_bytes) {
      const Mem held = in_tables(cells.offset_of(line) + offsetof(Cell, line));
      if (is_near(line)) {
        emit.cmp(held, static_cast<int32_t>(line));
      } else {
        emit.mov(reserved::address, value(line));
        emit.cmp(held, reserved::address);
      }
      emit.jump(x86::if_not_equal, writer_.cold.here());
    }
    for (Address line = cells.line_of(address); line < end; line += cells.line_bytes) {
      if (is_fetch(tag)) {
        take_time_for_code(uint64_t{1} << (cells.set_of(line) % 64));
      } else {
        take_time_for_data(std::exchange(may_share_time, trace::size_in(tag) <= cells.line_bytes * (cells.sets - 1)));
      }
      emit.mov(in_tables(cells.offset_of(line) + offsetof(Cell, used)), reserved::clock);
    }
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

void CacheChecks::check_fetch(size_t index) {
  const Address last = fragment_.end(body_[index]) - 1;
  const Address first = steps_[index].starts_in_seen_line ? last : fragment_.address(body_[index]);
  const uint32_t counter = writer_.add_probe(body_[index], {"I1mr"_event, "ILmr"_event});
  check_constant(first, trace::access_tag(counter, last - first + 1) | trace::fetch, false);
}

void CacheChecks::check_access(size_t index, const x86::Access& access, bool may_share_time) {
  const Instruction& instruction = body_[index];
  const uint32_t tag = add_miss_counters(instruction, access);
  if (access.base == Reg::none && instruction.shape->memory == Mem{})
    return check_constant(fragment_.operand_address(instruction), tag, may_share_time);

  const Operand operand{instruction, access, steps_[index].moved};
  if (access.size <= fragment_.options.data_cells.line_bytes && fragment_.options.uses(Optimisation::inline_hits)) {
    const Mem used = test_operand(operand, access.size, is_probably_aligned(fragment_, instruction, access));
    take_time_for_data(may_share_time);
    emit.mov(used, reserved::clock);
  } else {
    save_flags();
    emit.jump(x86::always, writer_.cold.here());
    time_ = {};
  }
  form_address(writer_.cold, operand);
  call_for_miss(tag);
  writer_.cold.jump(x86::always, emit.here());
}

/// Tests the run's outermost bytes. If either misses, each access is played.
void CacheChecks::check_run(size_t first) {
  const CheckPlan::Step& run = steps_[first];
  const auto at = [&](int32_t distance) {
    return Operand{body_[first], body_[first].shape->accesses[0], run.moved + distance};
  };
  bool may_share_time = run.shares_time;
  for (const std::optional<int32_t> distance : {run.lowest, run.highest}) {
    if (!distance) continue;
    const Mem used = test_operand(at(*distance), 1, true);
    take_time_for_data(std::exchange(may_share_time, true));
    emit.mov(used, reserved::clock);
  }
  for (size_t index = first; index < run.run_end; ++index) {
    if (index != first && steps_[index].data != Data::in_run) continue;
    form_address(writer_.cold, at(steps_[index].distance));
    call_for_miss(add_miss_counters(body_[index], body_[index].shape->accesses[0]));
  }
  writer_.cold.jump(x86::always, emit.here());
}

void CacheChecks::check_instruction(size_t index) {
  const CheckPlan::Step& step = steps_[index];
  if (step.fetch) check_fetch(index);
  if (step.data == Data::starts_run) check_run(index);
  if (step.data == Data::own_test) {
    bool may_share_time = step.shares_time;
    for_each_access(*body_[index].shape,
                    [&](const x86::Access& each) { check_access(index, each, std::exchange(may_share_time, false)); });
  }
  tested_end_ = std::max<size_t>({tested_end_, index + 1, step.run_end});
}

// ---- Around each instruction ----

/// Lends reserved registers once to a stretch of instructions between which no code is added, and none can fault.
void CacheChecks::lend_ahead(const Block& block, size_t first) {
  const auto is_ordinary = [](const Instruction& each) { return each.is_plain() && each.shape->lanes.count == 0; };
  const auto borrows = [](const Instruction& each) { return (each.shape->registers_used & reserved::all) != 0; };
  if (!borrows(body_[first]) || !is_ordinary(body_[first]) || !fragment_.request.code.stable ||
      !fragment_.options.uses(Optimisation::dead_registers))
    return;
  size_t last = first;
  for (size_t index = first + 1; index < body_.size(); ++index) {
    const x86::Shape& shape = *body_[index].shape;
    if (!is_ordinary(body_[index]) || shape.may_fault || shape.accesses[0].size != 0 || steps_[index].has_tests ||
        (block.counter && block.counter.before == index) || block.may_leave_before(index))
      break;
    if (borrows(body_[index])) last = index;
  }
  writer_.lend_registers(body_.subspan(first, last + 1 - first));
}

void CacheChecks::plan() {
  plan_.start();
  time_at_end_.assign(fragment_.blocks.size(), {});
}

void CacheChecks::enter_block(const Block& block) {
  body_ = fragment_.body(block);
  steps_ = plan_.steps(block);
  const std::optional<size_t> forerunner = plan_.forerunner(block);
  time_ = forerunner ? time_at_end_[*forerunner] : PresentTime{};
  tested_end_ = 0;
}

void CacheChecks::before(const Block& block, size_t index) {
  const CheckPlan::Step& step = steps_[index];
  if (step.has_tests) {
    are_flags_live_ = step.flags_live;
    for (size_t each = index; each < body_.size(); ++each) {
      if (!steps_[each].fetch && !steps_[each].tests_data()) continue;
      if (steps_[each].tested_at > index) break;
      if (steps_[each].tested_at == index) check_instruction(each);
    }
    if (!flags_can_wait(block, index)) restore_flags();
  }
  if (step.data == Data::sure_hit) {
    writer_.add_probe(body_[index], {}, body_[index].shape->accesses[0].write ? "Dw"_event : "Dr"_event);
    // Should it fault, it must not come back to this code, since the handler will have changed the caches.
    writer_.position.flags |= Mark::tested_ahead;
  }
  if (index + 1 < tested_end_) writer_.position.flags |= Mark::tested_ahead;
  lend_ahead(block, index);
}

void CacheChecks::after(const Block& block, size_t index) {
  if (index + 1 >= tested_end_) writer_.position.flags &= ~Mark::tested_ahead;
  const x86::Shape& shape = *body_[index].shape;
  // Playing the trace of these takes times from the clock.
  if (shape.repeats || shape.lanes.count != 0) time_ = {};
  if (index + 1 == body_.size()) time_at_end_[&block - fragment_.blocks.data()] = time_;
}

}  // namespace whittle::engine
