#include "engine/translate/instruments/trace_writer.h"

#include <bit>

namespace whittle::engine {

using x86::Mem;
using x86::Reg;

void TraceWriter::open_before(const Instruction& instruction) {
  writer_.lend_registers(instruction);
  open(instruction.shape->registers_used);
}

void TraceWriter::open(x86::RegSet in_use) {
  auto free = static_cast<x86::RegSet>(~(in_use | bit(Reg::rsp) | fragment_.options.reserved_registers()));
  cursor_ = static_cast<Reg>(std::countr_zero(free));
  free &= ~bit(cursor_);
  scratch_ = static_cast<Reg>(std::countr_zero(free));
  emit.mov(slot::trace_spill, cursor_);
  emit.mov(slot::trace_spill_2, scratch_);
  emit.mov(cursor_, slot::trace_cursor);
  emit.mov(scratch_, Mem{cursor_, trace::look_ahead_bytes});
  entries_ = 0;
  writer_.position.flags |= Mark::tracing;
  writer_.position.detail = static_cast<uint16_t>(number(cursor_) << 4 | number(scratch_));
}

void TraceWriter::close() {
  emit.lea(cursor_, word());
  emit.mov(slot::trace_cursor, cursor_);
  emit.mov(cursor_, slot::trace_spill);
  emit.mov(scratch_, slot::trace_spill_2);
  writer_.position.flags &= ~Mark::tracing;
}

Mem TraceWriter::word(int32_t offset) const {
  return {cursor_, static_cast<int32_t>(entries_ * sizeof(trace::Entry)) + offset};
}

void TraceWriter::finish_entry(uint32_t tag, x86::Field tag_holds) {
  emit.mov32(word(offsetof(trace::Entry, tag)), tag);
  emit.note(tag_holds);
  ++entries_;
}

void TraceWriter::put(Reg word_register, uint32_t tag, x86::Field tag_holds) {
  emit.mov(word(), word_register);
  finish_entry(tag, tag_holds);
}

uint32_t TraceWriter::add_access_counters(const Instruction& instruction, const x86::Access& access) {
  return access.write ? writer_.add_probe(instruction, {"Dw"_event, "D1mw"_event, "DLmw"_event})
                      : writer_.add_probe(instruction, {"Dr"_event, "D1mr"_event, "DLmr"_event});
}

}  // namespace whittle::engine
