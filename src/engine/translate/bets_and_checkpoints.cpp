// The part of Transfers that serves the second tier, with branches that the program does not have. A *bet* tests an
// indirect branch for its usual target. A *checkpoint* is either the alarm in a loop of the first tier, or a test that
// an inlined function has left its return address alone. docs/internals/second-tier.md has the design.

#include "engine/translate/transfers.h"

namespace whittle::engine {

using x86::always;
using x86::Mem;
using x86::Reg;
using enum x86::Reg;

/// Needs rcx spilled, and changes no flags. Returns the end of the short jump, which is yet to be aimed.
CacheAddress Transfers::jump_if_equal(Reg holder, uint32_t expected) {
  emit.lea(rcx, {holder, -static_cast<int32_t>(expected)});
  return emit.jrcxz();
}

void Transfers::bet(const Block& block) {
  const Instruction& instruction = fragment_.instructions[block.first];
  const Reg operand = instruction.shape->operand;
  if (!block.finds_rcx_spilled) {
    emit.mov(slot::spill, rcx);
  } else if ((instruction.shape->registers_used & bit(rcx)) != 0) {
    emit.mov(rcx, slot::spill);
  }
  if (operand == none) writer_.may_fault(rcx, Mark::betting, [&] { writer_.load_operand(rcx, instruction); });
  const CacheAddress matched = jump_if_equal(operand == none ? rcx : operand, block.guess);
  // If the load faults, the branch itself is left to do so again.
  if (Mark& load = writer_.result.marks.back(); operand == none)
    load.detail = static_cast<uint16_t>(matched - load.code);
  if (block.taken.kind != Edge::Kind::local) emit.mov(rcx, slot::spill);
  jump(&block, always, block.taken);
  emit.aim_short(matched, emit.here());
}

void Transfers::checkpoint(const Block& block) {
  const Checkpoint& point = block.checkpoint;
  Mark& position = writer_.position;
  if (point.kind == Checkpoint::Kind::alarm) {
    emit.add(slot::patience, -point.amount);
    emit.jump(x86::if_negative, writer_.cold.here());
    writer_.leave(writer_.cold, {.kind = CacheExit::Kind::alarm, .origin = emit.here()}, glue_.enter_runtime);
    return writer_.mark_boundary(true);
  }
  const Mem place{rsp, point.amount};
  const bool keeps_flags = point.kind == Checkpoint::Kind::return_address_keeping_flags;
  CacheAddress matched = CacheAddress::none;
  if (keeps_flags) {
    emit.mov(slot::spill, rcx);
    writer_.may_fault(rcx, 0, [&] { emit.mov(rcx, place); });
    matched = jump_if_equal(rcx, point.expected);
    emit.mov(rcx, slot::spill);
  } else {
    const CacheAddress start = emit.here();
    writer_.may_fault(none, Mark::checking, [&] { emit.cmp(place, static_cast<int32_t>(point.expected)); });
    writer_.result.marks.back().detail = static_cast<uint16_t>(emit.here() - start);
  }
  leave_unforeseen({.branch_end = emit.patchable_jump(keeps_flags ? always : x86::if_not_equal),
                    .target = position.offset,
                    .potential = position.potential,
                    .end_offset = position.offset,
                    .block = position.block,
                    .block_counted = position.has(Mark::block_counted),
                    .live_flags = keeps_flags ? x86::all_flags : 0U});
  if (!keeps_flags) return;
  emit.aim_short(matched, emit.here());
  emit.mov(rcx, slot::spill);
}

}  // namespace whittle::engine
