#include "engine/translate/instruments/branch_trace.h"

namespace whittle::engine {

using trace::Kind;
using x86::Flow;
using x86::Reg;

void BranchTrace::put_outcome(const Instruction& instruction, x86::Condition condition, uint32_t tag) {
  emit.set(condition, word());
  emit.mov32(word(sizeof(uint32_t)), static_cast<uint32_t>(fragment_.address(instruction)));
  finish_entry(tag);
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
    put_outcome(instruction, shape.condition, trace::tag(Kind::branch, counter));
  } else if (instruction.flow == Flow::counting_branch) {
    if (shape.memory.address32) {
      emit.mov32(scratch_, Reg::rcx);
    } else {
      emit.mov(scratch_, Reg::rcx);
    }
    put(scratch_, trace::tag(Kind::counting_branch, counter));
    put_outcome(instruction, x86::if_equal, shape.condition);
  } else {
    Reg target = shape.operand;
    if (target == Reg::none) {
      target = scratch_;
      writer_.may_fault(Reg::none, 0, [&] { emit.mov(target, writer_.operand(instruction, target)); });
    }
    put(target, trace::tag(Kind::indirect_branch, counter));
    finish_entry(static_cast<uint32_t>(fragment_.address(instruction)));
  }
  close();
}

}  // namespace whittle::engine
