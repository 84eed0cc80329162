#pragma once

// What the emitting passes share: the two streams of code, and the marks that map them back to the program.

#include "engine/translate/sequences.h"

namespace whittle::engine {

struct CodeWriter {
  CodeWriter(Fragment& fragment, Translation& result) : fragment(fragment), result(result) {}

  Fragment& fragment;
  Translation& result;
  x86::Assembler emit;  ///< The code that runs.
  x86::Assembler cold;  ///< Stubs and constants, kept out of the processor's instruction cache.

  /// Where the program is, at the point being emitted. Each mark starts as a copy of this.
  Mark position{};

  // ---- Following the program ----

  void enter_block(const Block& block) {
    position = {.potential = block.potential,
                .offset = block.offset,
                .block = static_cast<uint16_t>(&block - fragment.blocks.data()),
                .flags = block.counter ? uint16_t{0} : uint16_t{Mark::block_counted},
                .spilled = x86::Reg::none};
    const bool was_bet_on = block.flow == x86::Flow::indirect_jump || block.flow == x86::Flow::indirect_call;
    if (block.is_inlined || (was_bet_on && block.has_target())) position.flags |= Mark::presuming;
  }
  void pass(const Instruction& instruction) {
    position.offset += instruction.shape->length;
    position.potential += work_of(fragment.options, *instruction.shape);
  }
  void pass(const Counter& counter) {
    position.flags |= Mark::block_counted;
    position.potential += -counter.weight;
  }

  // ---- Marks ----

  /// Notes that the program's state is all here, as `position` describes it, and that up to `bytes` of its own code may
  /// follow. Where the last mark can simply grow over those, no new one is made.
  void mark_boundary(bool stoppable, unsigned bytes = x86::longest_instruction) {
    constexpr uint16_t unsettled = Mark::tracing | Mark::flags_in_rax | Mark::tested_ahead;
    const bool is_settled = (position.flags & unsettled) == 0 && lent_ == 0;
    const uint16_t flags = position.flags | Mark::copied | (stoppable && is_settled ? Mark::stoppable : 0);
    if (!result.marks.empty()) {
      const Mark& last = result.marks.back();
      const bool continues =
          last.code + last.size == emit.here() && last.flags == flags && last.block == position.block;
      if (continues && last.size + bytes <= UINT8_MAX) return;
    }
    add_mark(emit.here(), 0, flags, x86::Reg::none);
  }
  /// Ends the reach of the last mark, where added code starts that threads may come to from elsewhere.
  void mark_added_code() { add_mark(emit.here(), 0, 0, x86::Reg::none); }
  /// After a boundary: the bytes that were just emitted are the program's own, at their original length.
  void extend_mark(unsigned bytes) { result.marks.back().size += bytes; }

  /// Emits, by calling `code`, something that may fault on the program's behalf.
  template <typename Code>
  void may_fault(x86::Reg spilled, uint16_t flags, Code code) {
    const CacheAddress start = emit.here();
    code();
    add_mark(start, static_cast<uint32_t>(emit.here() - start), position.flags | flags, spilled);
  }

  // ---- Events ----

  /// Reserves a counter for each of the `counted` events of an instruction, and returns the first.
  uint32_t add_probe(const Instruction& instruction, std::initializer_list<Event> counted,
                     Event each_time = Event::none) {
    const auto first = fragment.request.first_counter + static_cast<uint32_t>(result.counters.size());
    result.probes.push_back({instruction.offset, position.block, static_cast<uint8_t>(counted.size()), each_time});
    for (const Event event : counted) result.counters.push_back({1, event});
    return first;
  }

  /// Emits into `code` a way into the runtime. Returns where its copy of `exit` is.
  CacheAddress leave(x86::Assembler& code, const CacheExit& exit, CacheAddress through) {
    // `code` may be the cold stream itself, so the copy's place is known only afterwards.
    code.mov32(slot::exit, 0);
    code.note(x86::Field::cache_address);
    const CacheAddress end_of_store = code.here();
    code.jump(x86::always, through);
    const CacheAddress record = cold.here();
    code.patch_before(end_of_store, record);
    cold.data(exit);
    if (fragment.request.code.is_for_store()) note_fields_of(exit, record);
    return record;
  }

  /// Enters the runtime, which comes straight back to the code that follows.
  void visit_runtime(CacheExit exit, bool stoppable = true) {
    exit.origin = emit.here();  // For now, so that the field is noted.
    const CacheAddress record = leave(emit, exit, fragment.options.glue.enter_runtime);
    exit.origin = emit.here();
    cold.patch_before(record + sizeof exit, exit);
    mark_boundary(stoppable);
  }

  // ---- Operands ----

  /// The instruction's own memory operand. A far address goes through `scratch`.
  x86::Mem operand(const Instruction& instruction, x86::Reg scratch) {
    x86::Mem memory = instruction.shape->memory;
    const uint64_t address = value(fragment.operand_address(instruction));
    if (x86::fits_int32(static_cast<int64_t>(address))) {
      memory.displacement = static_cast<int32_t>(address);
    } else {
      emit.mov(scratch, address);
      memory.base = scratch;
    }
    return memory;
  }

  /// Loads the word that the instruction's own memory operand names.
  void load_operand(x86::Reg to, const Instruction& instruction) {
    emit.mov(to, operand(instruction, to));
    if (instruction.shape->rip_relative) emit.note(x86::Field::program_address);
  }

  /// Puts the address of an access in `to`. `spare` is needed for a thread-local operand, or one with reserved
  /// registers.
  void form_address(const Instruction& instruction, const x86::Access& access, x86::Reg to, x86::Reg spare) {
    form_address(emit, instruction, access, 0, to, spare);
  }
  /// The same, in either stream and with `distance` added. The sum must fit in a displacement.
  void form_address(x86::Assembler& code, const Instruction& instruction, const x86::Access& access, int32_t distance,
                    x86::Reg to, x86::Reg spare);

  // ---- Reserved registers ----

  /// Gives an instruction the program's values of the reserved registers that it uses, unless it has them already.
  void lend_registers(const Instruction& instruction) { lend_registers({&instruction, 1}); }
  /// The same for several in a row. No code may be added between them, and only the first may fault.
  void lend_registers(std::span<const Instruction> instructions);
  /// Follows each instruction, and takes the registers back if it was the last that they were lent to.
  void reclaim_registers(const Instruction& instruction);
  [[nodiscard]] bool is_lent(x86::Reg reg) const { return (lent_ & bit(reg)) != 0; }

 private:
  void note_fields_of(const CacheExit& exit, CacheAddress record);
  /// A register that has the program's value of `reg`: itself, or else `spare`.
  x86::Reg programs_value(x86::Assembler& code, x86::Reg reg, x86::Reg spare);

  void add_mark(CacheAddress code, uint32_t size, uint16_t flags, x86::Reg spilled) {
    Mark& mark = result.marks.emplace_back(position);
    mark.code = code;
    mark.size = static_cast<uint8_t>(size);
    mark.flags = flags;
    mark.spilled = spilled;
  }

  x86::RegSet lent_ = 0;
  x86::RegSet changed_ = 0;  ///< The lent registers that the borrowers have written so far.
  size_t borrowers_left_ = 0;
};

}  // namespace whittle::engine
