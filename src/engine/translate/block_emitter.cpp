#include "engine/translate/block_emitter.h"

#include <bit>

namespace whittle::engine {

using x86::Flow;
using x86::Mem;
using x86::Reg;
using enum x86::Reg;

void BlockEmitter::run(Block& block) {
  const std::span<const Instruction> body = fragment_.body(block);
  const bool stable = fragment_.request.code.stable;
  const bool tracing = tracer_.active();
  block.code = emit.here();
  writer_.enter_block(block);
  writer_.mark_boundary(true);
  if (fragment_.options.cache_sim) cache_checks_.enter_block(block);

  size_t checked_up_to = stable ? body.size() : 0;
  for (size_t index = 0; index < body.size(); ++index) {
    if (stable && !tracing) index = copy_plain_run(block, index);
    if (index == body.size()) break;
    const Instruction& current = body[index];
    const bool counts_here = block.counter && block.counter.before == index;
    const bool rcx_spilled = counts_here && current.is_transfer() && shares_spill(block);
    if (index == checked_up_to) checked_up_to = check_code(block, index);
    if (counts_here) {
      step(block.counter, rcx_spilled);
      writer_.pass(block.counter);
    }
    if (tracing) {
      simulated(block, index);
      continue;
    }
    if (!rcx_spilled) writer_.mark_boundary(true);
    current.is_transfer() ? transfers_.transfer(block, rcx_spilled) : instruction(current);
    writer_.pass(current);
  }

  if (block.counter && block.counter.before == body.size()) step(block.counter, false);
  if (block.fall_counter) step(block.fall_counter, false);
  transfers_.go_on(block, block.fall);
}

/// A signal that came between what feeds the models and the instruction would have them fed twice.
void BlockEmitter::simulated(const Block& block, size_t index) {
  const Instruction& current = fragment_.body(block)[index];
  const CacheAddress start = emit.here();
  writer_.mark_boundary(true);
  if (fragment_.options.cache_sim) cache_checks_.before(index);
  // The runtime has all of the program's registers when it serves an instruction.
  if (current.flow != Flow::service) writer_.lend_registers(*current.shape);
  tracer_.before(block, index);
  writer_.mark_boundary(emit.here() == start);
  current.is_transfer() ? transfers_.transfer(block, false) : instruction(current);
  writer_.pass(current);
  writer_.reclaim_registers(*current.shape);
  if (fragment_.options.cache_sim) cache_checks_.after(index);
  tracer_.after(current);
}

/// The common case in one copy. Returns the first instruction that needs more.
size_t BlockEmitter::copy_plain_run(const Block& block, size_t index) {
  const std::span<const Instruction> body = fragment_.body(block);
  const size_t limit = block.counter && block.counter.before >= index ? block.counter.before : body.size();
  size_t end = index;
  unsigned size = 0;
  while (end < limit && body[end].shape->plain && body[end].flow == Flow::next && size < 200) {
    size += body[end++].shape->length;
  }
  if (size == 0) return index;
  writer_.mark_boundary(true, size);
  emit.copy(fragment_.bytes(body[index]), size);
  writer_.result.marks.back().run += size;
  writer_.position.offset += size;
  writer_.position.potential += {static_cast<int32_t>(end - index)};
  return end;
}

// ---- Counters ----

bool BlockEmitter::shares_spill(const Block& block) const {
  return block.counter.way == Counter::Way::spill && (block.flow == Flow::ret || block.flow == Flow::indirect_jump) &&
         (fragment_.last(block).shape->registers_used & bit(rcx)) == 0 && !tracer_.active();
}

void BlockEmitter::add_through(Reg reg, Mem place, int32_t amount) {
  emit.mov(reg, place);
  emit.lea(reg, {reg, amount});
  emit.mov(place, reg);
}

void BlockEmitter::step(const Counter& counter, bool keep_rcx_spilled) {
  const Mem place = slot::counter(counter.index);
  const auto for_each_total = [&](auto add) {
    if (!fragment_.options.calls) return;
    if (counter.weight.instructions != 0) add(slot::running_total, counter.weight.instructions);
    if (counter.weight.reads != 0) add(slot::running_reads, counter.weight.reads);
    if (counter.weight.writes != 0) add(slot::running_writes, counter.weight.writes);
  };
  if (counter.way == Counter::Way::increment) return emit.inc(place);
  if (counter.way == Counter::Way::add) {
    emit.add(place, 1);
    return for_each_total([&](Mem total, int32_t amount) { emit.add(total, amount); });
  }
  const bool spills = counter.way == Counter::Way::spill && !fragment_.options.cache_sim;
  Reg reg = fragment_.options.cache_sim ? reserved::address : counter.borrowed;
  if (spills) emit.mov(slot::spill, reg = rcx);
  add_through(reg, place, 1);
  for_each_total([&](Mem total, int32_t amount) { add_through(reg, total, amount); });
  if (spills && !keep_rcx_spilled) emit.mov(rcx, slot::spill);
}

// ---- Code that may change ----

/// Compares instructions from `index` on with what they were. Stops after a store, which might change the next.
size_t BlockEmitter::check_code(const Block& block, size_t index) {
  constexpr int32_t most_bytes = 72;  // So that one mark covers the comparisons.
  const std::span<const Instruction> body = fragment_.body(block);
  size_t end = index;
  int32_t size = 0;
  do {
    size += body[end++].shape->length;
  } while (!body[end - 1].shape->writes_memory && end < body.size() && size < most_bytes);

  writer_.mark_boundary(true);
  const CacheAddress changed = writer_.cold.here();
  writer_.leave(writer_.cold, {.kind = Exit::Kind::code_changed, .site = emit.here()},
                fragment_.options.glue.code_changed);
  emit.mov(slot::spill, rcx);
  emit.mov(slot::spill_2, rax);
  emit.flags_to_rax();
  emit.mov(slot::saved_flags, rax);
  emit.mov(rcx, fragment_.address(body[index]));

  const uint8_t* const bytes = fragment_.bytes(body[index]);
  const int32_t width = size >= 8 ? 8 : (size >= 4 ? 4 : 1);  // NOLINT(readability-avoid-nested-conditional-operator)
  writer_.may_fault(none, Mark::checking, [&] {
    for (int32_t done = 0; done < size; done += width) {
      const int32_t offset = std::min(done, size - width);
      uint64_t expected = 0;
      std::memcpy(&expected, bytes + offset, width);
      if (width == 8) {
        emit.mov(rax, expected);
        emit.cmp({rcx, offset}, rax);
      } else {
        width == 4 ? emit.cmp32({rcx, offset}, expected) : emit.cmp8({rcx, offset}, expected);
      }
      emit.jump(x86::if_not_equal, changed);
    }
  });

  if (width == 8) emit.mov(rax, slot::saved_flags);
  emit.flags_from_rax();
  emit.mov(rax, slot::spill_2);
  emit.mov(rcx, slot::spill);
  return end;
}

// ---- Instructions that fall through ----

void BlockEmitter::instruction(const Instruction& instruction) {
  const x86::Shape& shape = *instruction.shape;
  if (shape.flow == Flow::call) return transfers_.push_return_address(fragment_.end(instruction), none);
  if (shape.repeats) return repeat(instruction);
  if (shape.rip_relative && !is_near(fragment_.operand_address(instruction))) return far_operand(instruction);
  if (shape.saves_vector_state && fragment_.options.glue.vector_state_masks != CacheAddress::none) {
    return vector_state(instruction);
  }
  copy(instruction);
  writer_.extend_mark(instruction);
}

void BlockEmitter::copy(const Instruction& instruction) {
  const x86::Shape& shape = *instruction.shape;
  uint8_t* const start = emit.memory_at(emit.here());
  emit.copy(fragment_.bytes(instruction), shape.length);
  if (!shape.rip_relative) return;
  const auto displacement = static_cast<int32_t>(fragment_.operand_address(instruction) - value(emit.here()));
  std::memcpy(start + shape.displacement_offset, &displacement, sizeof displacement);
}

/// [rip+d] becomes [reg+0], which is just as long, with a register that the instruction's prefix can already name.
void BlockEmitter::far_operand(const Instruction& instruction) {
  const x86::Shape& shape = *instruction.shape;
  const x86::RegSet nameable = (shape.extends_base ? 0xff00 : 0x00ff) & ~(bit(rsp) | bit(r12));
  const auto reg = static_cast<Reg>(
      std::countr_zero<x86::RegSet>(nameable & ~(shape.registers_used | fragment_.options.reserved_registers())));
  emit.mov(slot::spill, reg);
  emit.mov(reg, fragment_.operand_address(instruction));
  writer_.may_fault(reg, 0, [&] {
    uint8_t* const start = emit.memory_at(emit.here());
    emit.copy(fragment_.bytes(instruction), shape.length);
    uint8_t& modrm = start[shape.modrm_offset];
    modrm = static_cast<uint8_t>(0x80 | (modrm & 0x38) | (number(reg) & 7));
    std::memset(start + shape.displacement_offset, 0, 4);
  });
  emit.mov(reg, slot::spill);
}

void BlockEmitter::add_count_register(uint32_t counter, bool short_count, bool negate) {
  emit.mov(slot::spill, rax);
  if (short_count) {
    emit.mov(slot::spill_2, rcx);
    emit.mov32(rcx, rcx);
  }
  emit.mov(rax, slot::counter(counter));
  if (negate) emit.bitwise_not(rax);  // ~(~a + b) is a - b, and leaves the flags alone.
  emit.lea(rax, {rax, 0, rcx});
  if (negate) emit.bitwise_not(rax);
  emit.mov(slot::counter(counter), rax);
  if (short_count) emit.mov(rcx, slot::spill_2);
  emit.mov(rax, slot::spill);
}

/// All iterations are charged in advance; a comparison that ends early, or a signal, gives back the rest.
void BlockEmitter::repeat(const Instruction& instruction) {
  const x86::Shape& shape = *instruction.shape;
  const bool short_count = shape.memory.address32;
  const uint32_t counter = writer_.add_probe({"Rep"_event});
  add_count_register(counter, short_count, false);
  writer_.position.detail = static_cast<uint16_t>(counter - fragment_.request.first_counter);
  const uint16_t flags = Mark::repeating | Mark::stoppable | (short_count ? Mark::short_count : 0);
  writer_.may_fault(none, flags, [&] { copy(instruction); });
  if (shape.compares_strings) add_count_register(counter, short_count, true);
}

/// The program sized its buffer for the CPU model, so the host must not save state that the model lacks.
void BlockEmitter::vector_state(const Instruction& instruction) {
  emit.mov(slot::spill, rax);
  emit.movzx8(rax, rax);
  emit.mov8(rax, {rax, static_cast<int32_t>(value(fragment_.options.glue.vector_state_masks))});
  writer_.may_fault(rax, 0, [&] { copy(instruction); });
  emit.mov(rax, slot::spill);
}

}  // namespace whittle::engine
