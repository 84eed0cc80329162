#include "engine/translate/instruments/branch_trace.h"

namespace whittle::engine {

using trace::Kind;
using x86::Field;
using x86::Flow;
using x86::Reg;

void BranchTrace::put_outcome(const Instruction& instruction, x86::Condition condition, uint32_t tag, Field tag_holds) {
  emit.set(condition, word());
  emit.mov32(word(sizeof(uint32_t)), static_cast<uint32_t>(fragment_.address(instruction)));
  emit.note(Field::program_address);
  finish_entry(tag, tag_holds);
}

void BranchTrace::before(const Block& block, size_t index) {
  const Instruction& instruction = fragment_.body(block)[index];
  const x86::Shape& shape = *instruction.shape;
  const bool is_conditional = instruction.flow == Flow::branch || instruction.flow == Flow::counting_branch;
  const bool is_indirect = instruction.flow == Flow::indirect_jump || instruction.flow == Flow::indirect_call;
  if (!is_conditional && !is_indirect) return;
  const uint32_t counter = is_conditional ? writer_.add_probe(instruction, {"Bc"_event, "Bcm"_event})
                                          : writer_.add_probe(instruction, {"Bi"_event, "Bim"_event});
  open_before(instruction);
  if (instruction.flow == Flow::branch) {
    put_outcome(instruction, shape.condition, trace::tag(Kind::branch, counter), Field::counter_in_tag);
  } else if (instruction.flow == Flow::counting_branch) {
    if (shape.memory.address32) {
      emit.mov32(scratch_, Reg::rcx);
    } else {
      emit.mov(scratch_, Reg::rcx);
    }
    put(scratch_, trace::tag(Kind::counting_branch, counter), Field::counter_in_tag);
    put_outcome(instruction, x86::if_equal, shape.condition, Field::constant);
  } else {
    Reg target = shape.operand;
    if (target == Reg::none) {
      target = scratch_;
      writer_.may_fault(Reg::none, 0, [&] { writer_.load_operand(target, instruction); });
    }
    put(target, trace::tag(Kind::indirect_branch, counter), Field::counter_in_tag);
    finish_entry(static_cast<uint32_t>(fragment_.address(instruction)), Field::program_address);
  }
  close();
}

}  // namespace whittle::engine
