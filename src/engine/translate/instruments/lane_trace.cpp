#include "engine/translate/instruments/lane_trace.h"

#include <bit>

namespace whittle::engine {

// The trace stays open across the instruction, so that its entries are dropped should it fault.
void LaneTrace::before(const Block& block, size_t index) {
  const Instruction& instruction = fragment_.body(block)[index];
  const x86::Shape& shape = *instruction.shape;
  const x86::Lanes& lanes = shape.lanes;
  if (lanes.count == 0) return;
  open_before(instruction);
  writer_.form_address(instruction, shape.accesses[0], scratch_, cursor_);
  // Forming a thread-local address has used the cursor's register as its spare.
  if (shape.memory.prefix == x86::BasePrefix::fs) emit.mov(cursor_, slot::trace_cursor);

  const bool has_mask_register = lanes.mask == x86::Lanes::Mask::mask_register;
  const int32_t indices = word(trace::lane_indices_offset).displacement;
  const int32_t mask = word(trace::lane_mask_offset).displacement;
  if (has_mask_register) {
    if (lanes.index_size != 0) emit.store_zmm(cursor_, indices, lanes.index_number);
    emit.store_mask(cursor_, mask, lanes.mask_number, lanes.count > 16);
  } else {
    if (lanes.index_size != 0) emit.store_ymm(cursor_, indices, lanes.index_number);
    emit.store_ymm(cursor_, mask, lanes.mask_number);
  }
  put(scratch_, trace::tag(trace::Kind::lanes, add_access_counters(instruction, shape.accesses[0])),
      x86::Field::counter_in_tag);
  const trace::LanesWord description{shape.accesses[0].size, lanes.count, lanes.index_size, shape.memory.scale};
  emit.mov32(word(), std::bit_cast<uint32_t>(description));
  finish_entry(has_mask_register ? 1 : 0);
  skip_entries(trace::lanes_entries - 2);
}

void LaneTrace::after(const Block& block, size_t index) {
  if (fragment_.body(block)[index].shape->lanes.count == 0) return;
  close();
  play_now();
}

}  // namespace whittle::engine
