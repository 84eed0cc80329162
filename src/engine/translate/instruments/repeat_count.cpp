#include "engine/translate/instruments/repeat_count.h"

namespace whittle::engine {
namespace {

using enum x86::Reg;

enum class Change : uint8_t { add, subtract };

/// Changes a counter by rcx, or by ecx for a `short_count`, and leaves the flags alone.
void change_by_count_register(x86::Assembler& emit, uint32_t counter, bool short_count, Change change) {
  emit.mov(slot::spill, rax);
  if (short_count) {
    emit.mov(slot::spill_2, rcx);
    emit.mov32(rcx, rcx);
  }
  emit.mov(rax, slot::counter(counter));
  // `lea` can only add, but ~(~a + b) is a - b.
  if (change == Change::subtract) emit.bitwise_not(rax);
  emit.lea(rax, {rax, 0, rcx});
  if (change == Change::subtract) emit.bitwise_not(rax);
  emit.mov(slot::counter(counter), rax);
  if (short_count) emit.mov(rcx, slot::spill_2);
  emit.mov(rax, slot::spill);
}

}  // namespace

void emit_counted_repeat(CodeWriter& writer, const Instruction& instruction) {
  const x86::Shape& shape = *instruction.shape;
  const bool short_count = shape.memory.address32;
  const uint32_t counter = writer.add_probe(instruction, {"Rep"_event});
  change_by_count_register(writer.emit, counter, short_count, Change::add);
  writer.position.detail = static_cast<uint16_t>(counter - writer.fragment.request.first_counter);
  const uint16_t flags = Mark::repeating | Mark::stoppable | (short_count ? Mark::short_count : 0);
  writer.may_fault(none, flags, [&] { writer.emit.copy(writer.fragment.bytes(instruction), shape.length); });
  if (shape.compares_strings) change_by_count_register(writer.emit, counter, short_count, Change::subtract);
}

}  // namespace whittle::engine
