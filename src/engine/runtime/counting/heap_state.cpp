#include "engine/runtime/counting/heap_state.h"

#include "engine/runtime/arena/arena_file.h"
#include "engine/runtime/system/settings.h"

namespace whittle::engine {
namespace {

[[noreturn]] void refuse_for_heap_rows() {
  refuse("the program allocates or copies along over 8 million paths; measure less of it, or without --calls");
}

}  // namespace

void SpaceHeap::start_again() {
  if (!settings().heap) return;
  const uint64_t offset = protocol::space_offset(log_.space_number()) + protocol::heap_rows_offset;
  rows_ = map_arena(offset, protocol::max_heap_rows * sizeof(protocol::HeapRow), rows_);
  model_.emplace(log_.space_header().heap, std::span(static_cast<protocol::HeapRow*>(rows_), protocol::max_heap_rows),
                 refuse_for_heap_rows);
}

std::optional<ThreadHeap::Allocation> ThreadHeap::replace_allocation(const std::optional<Allocation>& next) {
  Slot<SLOT_ALLOCATOR_EXIT>::set(next ? -value(next->stack_pointer) : 0);
  return std::exchange(allocation, next);
}

}  // namespace whittle::engine
