#pragma once

// What the emitting passes share: the two code streams, and the marks that map them back to the program.

#include "engine/translate/fragment.h"

namespace whittle::engine {

constexpr x86::Mem thread_slot(int32_t offset) { return {.displacement = offset, .segment = x86::Segment::gs}; }

namespace slot {
constexpr x86::Mem spill = thread_slot(SLOT_SPILL);
constexpr x86::Mem spill_2 = thread_slot(SLOT_SPILL_2);
constexpr x86::Mem saved_flags = thread_slot(SLOT_SAVED_FLAGS);
constexpr x86::Mem target = thread_slot(SLOT_TARGET);
constexpr x86::Mem trace_spill = thread_slot(SLOT_TRACE_SPILL);
constexpr x86::Mem trace_spill_2 = thread_slot(SLOT_TRACE_SPILL_2);
constexpr x86::Mem trace_cursor = thread_slot(SLOT_TRACE_CURSOR);
constexpr x86::Mem running_total = thread_slot(SLOT_RUNNING_TOTAL);
constexpr x86::Mem running_reads = thread_slot(SLOT_RUNNING_READS);
constexpr x86::Mem running_writes = thread_slot(SLOT_RUNNING_WRITES);
constexpr x86::Mem tables = thread_slot(SLOT_TABLES);
constexpr x86::Mem tables_home = thread_slot(SLOT_TABLES_HOME);
constexpr x86::Mem fs_base = thread_slot(SLOT_FS_BASE);
constexpr x86::Mem exit = thread_slot(SLOT_EXIT);
constexpr x86::Mem counter(uint32_t index) { return thread_slot(static_cast<int32_t>(index * sizeof(int64_t))); }
}  // namespace slot

/// True where an instruction in the cache can name `address` in 32 bits.
constexpr bool is_near(Address address) { return address < 0x8000'0000; }

struct CodeWriter {
  CodeWriter(Fragment& fragment, Translation& result) : fragment(fragment), result(result) {}

  Fragment& fragment;
  Translation& result;
  x86::Assembler emit;  ///< What runs.
  x86::Assembler cold;  ///< Stubs and constants, kept out of the processor's instruction cache.

  /// Where the program is, at the point being emitted.
  Mark position{};

  void enter_block(const Block& block) {
    position = {.potential = block.potential,
                .offset = block.offset,
                .block = static_cast<uint16_t>(&block - fragment.blocks.data()),
                .flags = block.counter ? uint16_t{0} : uint16_t{Mark::block_counted},
                .spilled = x86::Reg::none};
  }
  void pass(const Instruction& instruction) {
    position.offset += instruction.shape->length;
    position.potential += work_of(fragment.options, *instruction.shape);
  }
  void pass(const Counter& counter) {
    position.flags |= Mark::block_counted;
    position.potential += -counter.weight;
  }

  /// Notes that the program's state is all here, as `position` describes it, before up to `bytes` of its code.
  void mark_boundary(bool stoppable, unsigned bytes = x86::longest_instruction) {
    constexpr uint16_t unsettled = Mark::tracing | Mark::flags_in_rax | Mark::tested_ahead;
    const bool is_settled = (position.flags & unsettled) == 0 && lent_ == 0;
    const uint16_t flags = position.flags | Mark::copied | (stoppable && is_settled ? Mark::stoppable : 0);
    if (!result.marks.empty()) {
      const Mark& last = result.marks.back();
      const bool continues = last.code + last.run == emit.here() && last.flags == flags && last.block == position.block;
      if (continues && last.run + bytes <= UINT8_MAX) return;
    }
    add_mark(emit.here(), 0, flags, x86::Reg::none);
  }
  /// After a boundary: the instruction that was just emitted has its original length.
  void extend_mark(const Instruction& instruction) { result.marks.back().run += instruction.shape->length; }

  /// Emits, by calling `code`, something that may fault on the program's behalf.
  template <typename Code>
  void may_fault(x86::Reg spilled, uint16_t flags, Code code) {
    const CacheAddress start = emit.here();
    code();
    add_mark(start, static_cast<uint32_t>(emit.here() - start), position.flags | flags, spilled);
  }

  /// Reserves counters for events at the current instruction; returns the first.
  uint32_t add_probe(std::initializer_list<Event> counted, Event each_time = Event::none) {
    const auto first = fragment.request.first_counter + static_cast<uint32_t>(result.counters.size());
    result.probes.push_back({position.offset, position.block, static_cast<uint8_t>(counted.size()), each_time});
    for (const Event event : counted) result.counters.push_back({1, event});
    return first;
  }

  /// Emits into `code` a way into the runtime. Returns where its record of `exit` is.
  CacheAddress leave(x86::Assembler& code, const Exit& exit, CacheAddress through) {
    code.mov32(slot::exit, 0);
    uint8_t* const pointer = code.memory_at(code.here()) - sizeof(CacheAddress);
    code.jump(x86::always, through);
    const CacheAddress record = cold.here();
    std::memcpy(pointer, &record, sizeof record);
    cold.data(exit);
    return record;
  }

  /// The instruction's own memory operand; a far address goes through `scratch`.
  x86::Mem operand(const Instruction& instruction, x86::Reg scratch) {
    const x86::Shape& shape = *instruction.shape;
    x86::Mem memory = shape.memory;
    const Address address = fragment.operand_address(instruction);
    if (x86::fits_int32(static_cast<int64_t>(address))) {
      memory.displacement = static_cast<int32_t>(address);
    } else {
      emit.mov(scratch, address);
      memory.base = scratch;
    }
    return memory;
  }

  /// Puts the address of an access in `to`. The spare is needed only for an operand with reserved registers.
  void form_address(const Instruction& instruction, const x86::Access& access, x86::Reg to, x86::Reg spare);

  /// Gives an instruction the program's values of the reserved registers that it uses, and takes them back after it.
  void lend_registers(const x86::Shape& shape);
  void reclaim_registers(const x86::Shape& shape);
  [[nodiscard]] bool is_lent(x86::Reg reg) const { return (lent_ & bit(reg)) != 0; }

 private:
  /// A register that has the program's value of `reg`: itself, or else `spare`.
  x86::Reg programs_value(x86::Reg reg, x86::Reg spare);

  void add_mark(CacheAddress code, uint32_t run, uint16_t flags, x86::Reg spilled) {
    Mark& mark = result.marks.emplace_back(position);
    mark.code = code;
    mark.run = static_cast<uint8_t>(run);
    mark.flags = flags;
    mark.spilled = spilled;
  }

  x86::RegSet lent_ = 0;
};

}  // namespace whittle::engine
