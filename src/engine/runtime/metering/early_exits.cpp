#include "engine/runtime/metering/early_exits.h"

#include "engine/runtime/system/settings.h"
#include "engine/runtime/tasks/space.h"

namespace whittle::engine {
namespace {

using x86::Reg;

/// `lahf` has put five flags in ah, at their usual places, and `seto` the sixth in al.
uint64_t with_flags_from_rax(uint64_t flags, uint64_t rax) {
  constexpr uint64_t in_ah = 0xd5;
  constexpr uint64_t overflow = 0x800;
  return (flags & ~(in_ah | overflow)) | (rax >> 8 & in_ah) | ((rax & 1) != 0 ? overflow : 0);
}

Mark mark_of_exit(CacheAddress code) {
  const std::optional<Mark> mark = published_code().fragments.mark_at(code);
  if (!mark) invariant_broken("a block was left where it has no mark");
  return *mark;
}

/// Gives back whatever the added code had borrowed at that point.
void restore_registers(Thread& thread, const Mark& mark) {
  Registers& registers = thread.registers;
  if (mark.spilled != Reg::none) registers[mark.spilled] = Slot<SLOT_SPILL>::get();
  if (mark.has(Mark::extra_word)) registers[Reg::rsp] += sizeof(Address);
  if (mark.has(Mark::tracing)) {
    registers.general[mark.detail >> 4] = Slot<SLOT_TRACE_SPILL>::get();
    registers.general[mark.detail & 15] = Slot<SLOT_TRACE_SPILL_2>::get();
  }
  if (mark.has(Mark::flags_in_rax)) {
    registers.flags = with_flags_from_rax(registers.flags, registers[Reg::rax]);
    registers[Reg::rax] = thread.meter.cache_tables().rax;
  }
}

/// Whether the thread is at the first instruction of a function that the call tree has open, as after a loop to there.
bool is_at_start_of_open_call(Thread& thread) {
  const uint32_t function = settings().calls ? LockedSpace()->cache.function_at(thread.position.pc) : 0;
  return function != 0 && thread.meter.current_call_tree()->is_innermost(thread.registers.stack_pointer(), function);
}

}  // namespace

void leave_block_early(Thread& thread, CacheAddress code) {
  const Mark mark = mark_of_exit(code);
  const PlacedFragment fragment = published_code().fragments.fragment_at(code);
  restore_registers(thread, mark);
  if (mark.has(Mark::repeating)) {
    const uint64_t count = thread.registers[Reg::rcx];
    const uint64_t left = mark.has(Mark::short_count) ? static_cast<uint32_t>(count) : count;
    thread.meter.give_back_iterations(fragment.first_counter + mark.detail, left, thread.registers);
  }

  const auto offset = static_cast<uint32_t>(mark.offset + (mark.has(Mark::copied) ? code - mark.code : 0));
  const uint32_t counter = LockedSpace()->cache.early_exit_counter(code, mark, offset);
  thread.meter.count(counter, 1);
  thread.position.pc = fragment.base + offset;
  const bool may_come_back =
      mark.has(Mark::copied) && mark.has(Mark::stoppable) && !mark.has(Mark::presuming) && fragment.stable;
  thread.position.reentry = may_come_back ? Reentry{code, counter, published_code().version} : Reentry{};
  thread.position.reentry.is_at_function_start =
      thread.position.pc == fragment.function || is_at_start_of_open_call(thread);
}

void leave_block_at_tick(Thread& thread, const CacheExit& exit) {
  leave_block_early(thread, exit.origin);
  const Mark mark = mark_of_exit(exit.origin);
  const uint32_t counter = LockedSpace()->cache.early_exit_counter(exit.origin, mark, mark.offset);
  thread.position = {.pc = exit.target,
                     .reentry = {exit.origin, counter, published_code().version,
                                 exit.kind == CacheExit::Kind::out_of_fuel_in_function}};
}

void take_back_service(Thread& thread, const CacheExit& exit) {
  const Address address = exit.target - exit.length;
  thread.meter.count(LockedSpace()->cache.add_instruction_counter(address, exit.length), -1);
  thread.position = {.pc = address};
  thread.position.reentry.is_at_function_start = is_at_start_of_open_call(thread);
}

}  // namespace whittle::engine
