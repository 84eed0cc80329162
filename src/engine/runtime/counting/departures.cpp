#include "engine/runtime/counting/departures.h"

#include "engine/runtime/code_cache.h"
#include "engine/runtime/counting/arena.h"
#include "engine/runtime/counting/banks.h"
#include "engine/runtime/placed_fragments.h"
#include "engine/runtime/simulate/simulation.h"
#include "engine/runtime/system/lock.h"
#include "engine/runtime/system/refusal.h"

namespace whittle::engine {
namespace {

using x86::Reg;

std::map<CacheAddress, uint32_t> departure_counters;

uint32_t departure_counter(const PlacedFragment& fragment, const Mark& mark, CacheAddress code, uint16_t offset) {
  const Holding holding(space_lock);
  const auto [place, is_new] = departure_counters.try_emplace(code);
  if (is_new) {
    const protocol::Work weight =
        mark.potential + (offset == mark.offset ? protocol::Work{} : work_between(mark.code, code));
    const auto meaning = protocol::CounterMeaning::of(weight);
    place->second = add_counters({&meaning, 1});
    arena::log(protocol::EarlyExitRecord{
        {}, place->second, fragment.first_block + mark.block, weight, offset, (mark.flags & Mark::block_counted) != 0});
  }
  return place->second;
}

void undo_borrowing(Thread& thread, const PlacedFragment& fragment, const Mark& mark) {
  Registers& registers = thread.registers;
  if (mark.spilled != Reg::none) registers[mark.spilled] = Slot<SLOT_SPILL>::get();
  if ((mark.flags & Mark::extra_word) != 0) registers[Reg::rsp] += 8;
  if ((mark.flags & Mark::tracing) != 0) {
    registers.general[mark.detail >> 4] = Slot<SLOT_TRACE_SPILL>::get();
    registers.general[mark.detail & 15] = Slot<SLOT_TRACE_SPILL_2>::get();
  }
  if ((mark.flags & Mark::flags_in_rax) != 0) {
    constexpr uint64_t in_ah = 0xd5;
    constexpr uint64_t overflow = 0x800;
    const uint64_t saved = std::exchange(registers[Reg::rax], thread.simulation->tables().rax);
    registers.flags = (registers.flags & ~(in_ah | overflow)) | (saved >> 8 & in_ah) | ((saved & 1) * overflow);
  }
  if ((mark.flags & Mark::repeating) != 0) {
    const uint64_t left =
        (mark.flags & Mark::short_count) != 0 ? static_cast<uint32_t>(registers[Reg::rcx]) : registers[Reg::rcx];
    thread.counting.counters[fragment.first_counter + mark.detail] -= static_cast<int64_t>(left);
    if (thread.simulation != nullptr) thread.simulation->string_interrupted(thread);
  }
}

}  // namespace

void depart(Thread& thread, CacheAddress code) {
  const Mark* mark = mark_at(code);
  if (mark == nullptr) broken("a block was left where it has no mark");
  const PlacedFragment& fragment = *fragment_at(code);
  const bool copied = (mark->flags & Mark::copied) != 0;
  const auto offset = static_cast<uint16_t>(mark->offset + (copied ? code - mark->code : 0));
  undo_borrowing(thread, fragment, *mark);
  const uint32_t counter = departure_counter(fragment, *mark, code, offset);
  count(thread, counter, 1);
  thread.pc = fragment.base + offset;
  const bool may_come_back = copied && (mark->flags & Mark::stoppable) != 0 && fragment.stable;
  thread.reentry = may_come_back ? Reentry{code, counter, cache_generation()} : Reentry{};
}

}  // namespace whittle::engine
