#include "engine/translate/block_emitter.h"

#include <bit>

#include "engine/translate/instruments/code_check.h"
#include "engine/translate/instruments/repeat_count.h"

namespace whittle::engine {

using x86::Flow;
using x86::Reg;
using enum x86::Reg;

namespace {

/// For where rcx is spilled already.
Counter through_rcx(Counter counter) {
  if (counter.way == Counter::Way::spill) {
    counter.way = Counter::Way::borrow;
    counter.borrowed = rcx;
  }
  return counter;
}

}  // namespace

void BlockEmitter::run(Block& block) {
  if (block.role != Block::Role::code) return without_instructions(block);
  const CacheAddress start = emit.here();
  if (block.finds_rcx_spilled && after_lost_bets(block)) return;
  const std::span<const Instruction> body = fragment_.body(block);
  const TranslatorOptions& options = fragment_.options;
  const bool stable = fragment_.request.code.stable;
  const bool instrumented = instruments_.any();
  block.code = start;
  writer_.enter_block(block);
  writer_.mark_boundary(true);
  if (instrumented) instruments_.enter_block(block);

  size_t checked_up_to = stable ? body.size() : 0;
  for (size_t index = 0; index < body.size(); ++index) {
    if (stable && !instrumented) index = copy_plain_run(block, index);
    if (index == body.size()) break;
    const Instruction& current = body[index];
    const bool counts_here = block.counter && block.counter.before == index;
    const bool rcx_spilled = counts_here && current.is_transfer() && can_share_spill(block);
    if (index == checked_up_to) checked_up_to += emit_code_check(writer_, body.subspan(index));
    if (block.checkpoint && block.checkpoint.before == index) transfers_.checkpoint(block);
    if (counts_here) {
      emit_counter_step(emit, options, block.counter, rcx_spilled);
      writer_.pass(block.counter);
    }
    // Other code may jump to a call, and the runtime may send a thread back to a service.
    if (current.is_transfer()) block.is_patchable = emit.here() - block.code >= x86::Assembler::jump_bytes;
    if (instrumented) {
      with_instruments(block, index);
      continue;
    }
    if (!rcx_spilled) writer_.mark_boundary(true);
    instruction(block, current, rcx_spilled);
  }

  if (block.counter && block.counter.before == body.size()) emit_counter_step(emit, options, block.counter, false);
  go_onward(block);
  if (block.flow == Flow::next || block.flow == Flow::branch)
    block.is_patchable = emit.here() - block.code >= x86::Assembler::jump_bytes;
}

void BlockEmitter::go_onward(const Block& block) {
  if (const Counter& counter = fragment_.onward_counter(block))
    emit_counter_step(emit, fragment_.options, counter, false);
  transfers_.go_on(block, fragment_.onward(block));
}

/// For a block of one indirect branch. Returns false if it has only restored rcx, and the usual way must do the rest.
bool BlockEmitter::after_lost_bets(Block& block) {
  const Instruction& branch = fragment_.last(block);
  block.code = emit.here();
  writer_.enter_block(block);
  writer_.mark_added_code();
  if (instruments_.any() || (branch.shape->registers_used & bit(rcx)) != 0) {
    emit.mov(rcx, slot::spill);
    return false;
  }
  if (block.counter) {
    emit_counter_step(emit, fragment_.options, through_rcx(block.counter), false);
    writer_.pass(block.counter);
  }
  transfers_.transfer(block, true);
  return true;
}

void BlockEmitter::without_instructions(Block& block) {
  const Address address = fragment_.base + block.offset;
  writer_.enter_block(block);
  writer_.mark_added_code();
  if (is_call(block.arrival) && block.runs > 0) emit.align(16);
  const bool is_pushed_over = is_call(block.arrival) && transfers_.starts_with_push(address);
  if (block.open) transfers_.prologue(address, block.arrival, block.live_in, is_pushed_over, !block.finds_rcx_spilled);
  block.code = emit.here();
  if (!block.open && is_call(block.arrival)) transfers_.drop_landing_address(is_pushed_over);
  if (block.counter) {
    emit_counter_step(emit, fragment_.options, block.finds_rcx_spilled ? through_rcx(block.counter) : block.counter,
                      false);
    writer_.pass(block.counter);
  }
  if (block.role == Block::Role::hook) instruments_.at_function_start(*hook_at(fragment_.request.code.hooks, address));
  if (block.role == Block::Role::bet) transfers_.bet(block);
  if (block.role == Block::Role::bet || block.finds_rcx_spilled) {
    if (block.fall_counter) emit_counter_step(emit, fragment_.options, through_rcx(block.fall_counter), false);
    emit.mov(rcx, slot::spill);
    transfers_.go_on(block, block.fall);
  } else {
    go_onward(block);
  }
  block.is_patchable = emit.here() - block.code >= x86::Assembler::jump_bytes;
}

/// The common case, in one copy. Returns the first instruction that needs more.
size_t BlockEmitter::copy_plain_run(const Block& block, size_t index) {
  constexpr unsigned most_bytes = 200;  // With one more instruction, the run must still fit in a mark.
  const std::span<const Instruction> body = fragment_.body(block);
  size_t limit = block.counter && block.counter.before >= index ? block.counter.before : body.size();
  if (block.checkpoint && block.checkpoint.before >= index) limit = std::min<size_t>(limit, block.checkpoint.before);
  size_t end = index;
  unsigned size = 0;
  for (; end < limit && body[end].is_plain() && size < most_bytes; ++end) {
    size += body[end].shape->length;
  }
  if (size == 0) return index;
  writer_.mark_boundary(true, size);
  emit.copy(fragment_.bytes(body[index]), size);
  writer_.extend_mark(size);
  writer_.position.offset += size;
  writer_.position.potential += {static_cast<int32_t>(end - index)};
  return end;
}

/// A counter that spills rcx just before a return or an indirect jump can leave it spilled, since those would spill it.
bool BlockEmitter::can_share_spill(const Block& block) const {
  return block.counter.way == Counter::Way::spill && (block.flow == Flow::ret || block.flow == Flow::indirect_jump) &&
         !block.has_target() && (fragment_.last(block).shape->registers_used & bit(rcx)) == 0 && !instruments_.any();
}

void BlockEmitter::with_instruments(const Block& block, size_t index) {
  const Instruction& current = fragment_.body(block)[index];
  const CacheAddress start = emit.here();
  writer_.mark_boundary(true);
  instruments_.before(block, index);
  writer_.lend_registers(current);
  // If a signal came between what feeds the models and the instruction, they would be fed again after its handler.
  writer_.mark_boundary(emit.here() == start);
  instruction(block, current, false);
  writer_.reclaim_registers(current);
  instruments_.after(block, index);
}

void BlockEmitter::instruction(const Block& block, const Instruction& instruction, bool rcx_spilled) {
  const x86::Shape& shape = *instruction.shape;
  if (instruction.is_transfer()) {
    transfers_.transfer(block, rcx_spilled);
  } else if (shape.flow == Flow::call) {
    // A call to the next instruction, by which code learns its own address.
    transfers_.push_return_address(fragment_.end(instruction), none);
  } else if (shape.repeats) {
    emit_counted_repeat(writer_, instruction);
  } else if (shape.rip_relative && !is_near(fragment_.operand_address(instruction))) {
    far_operand(instruction);
  } else if (shape.saves_vector_state && fragment_.options.masks_vector_state) {
    vector_state(instruction);
  } else if (instruction.go_frame_pointer != GoFramePointer::unconcerned) {
    writer_.may_fault(none, 0, [&] {
      emit_frame_pointer_copy(emit, instruction.go_frame_pointer);
      copy(instruction);
    });
  } else {
    copy(instruction);
    writer_.extend_mark(shape.length);
  }
  writer_.pass(instruction);
}

void BlockEmitter::copy(const Instruction& instruction) {
  const x86::Shape& shape = *instruction.shape;
  const CacheAddress start = emit.here();
  emit.copy(fragment_.bytes(instruction), shape.length);
  if (!shape.rip_relative) return;
  const auto displacement = static_cast<int32_t>(value(fragment_.operand_address(instruction)) - value(emit.here()));
  const CacheAddress end_of_field = start + shape.displacement_offset + sizeof displacement;
  emit.patch_before(end_of_field, displacement);
  emit.note(x86::Field::program_distance, end_of_field);
}

/// The operand is out of the cache's reach, so a borrowed register points at it.
void BlockEmitter::far_operand(const Instruction& instruction) {
  const x86::Shape& shape = *instruction.shape;
  // As a base, rsp or r12 would need one more byte.
  const x86::RegSet nameable = (shape.extends_base ? 0xff00 : 0x00ff) & ~(bit(rsp) | bit(r12));
  const x86::RegSet free = nameable & ~(shape.registers_used | fragment_.options.reserved_registers());
  const auto reg = static_cast<Reg>(std::countr_zero(free));
  emit.mov(slot::spill, reg);
  emit.mov(reg, value(fragment_.operand_address(instruction)));
  writer_.may_fault(reg, 0, [&] {
    const CacheAddress start = emit.here();
    emit.copy(fragment_.bytes(instruction), shape.length);
    emit.rebase_operand(start + shape.modrm_offset, reg);
  });
  emit.mov(reg, slot::spill);
}

/// The program sized its buffer for the CPU model, so the host must not save state that the model lacks.
void BlockEmitter::vector_state(const Instruction& instruction) {
  emit.mov(slot::spill, rax);
  emit.movzx8(rax, rax);
  emit.mov8(rax, {rax, static_cast<int32_t>(value(fragment_.options.glue.vector_state_masks))});
  emit.note(x86::Field::cache_address);
  writer_.may_fault(rax, 0, [&] { copy(instruction); });
  emit.mov(rax, slot::spill);
}

}  // namespace whittle::engine
