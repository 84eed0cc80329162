#include "engine/translate/instruments/inline_calls.h"

#include "engine/models/call_cache_layout.h"
#include "engine/translate/instruments/call_points.h"

namespace whittle::engine {
namespace {

using models::CachedCall;
using models::CachedFrame;
using x86::Field;
using x86::Mem;
using enum x86::Reg;
using Kind = CallEvent::Kind;

constexpr int32_t frame_bytes = sizeof(CachedFrame);

/// With the key in rcx and a cached call in rdx. Returns the ends of the two jumps.
std::array<CacheAddress, 2> jump_unless_found(x86::Assembler& code, const CallEvent& event, CacheAddress target) {
  code.cmp(Mem{rdx, offsetof(CachedCall, key)}, rcx);
  const CacheAddress first = code.jump(x86::if_not_equal, target);
  code.cmp32(Mem{rdx, offsetof(CachedCall, function)}, event.function);
  code.note(Field::place);
  return {first, code.jump(x86::if_not_equal, target)};
}

}  // namespace

// ---- Where the events are ----

void InlineCalls::at_function_start(const Hook& hook) {
  CallEvent event{.function = fragment_.request.places->number_of(hook.address),
                  .not_yet_counted = writer_.position.potential.instructions};
  if (changes_stack(hook.go_role)) {
    event.kind = Kind::changer_entered;
    return go_out_of_line(event);
  }
  event.kind = (hook.roles & protocol::FunctionStart::plt_stub) != 0 ? Kind::stub_entered : Kind::function_entered;
  follow_call(event);
}

void InlineCalls::before(const Block& block, size_t index) {
  const Instruction& instruction = fragment_.body(block)[index];
  if (instruction.shape->repeats && instruction.shape->memory.address32) {
    emit.mov(slot::repeats, 0);
    emit.mov32(slot::repeats, rcx);
  } else if (instruction.shape->repeats) {
    emit.mov(slot::repeats, rcx);
  }
  if (index + 1 != block.count) return;
  if (is_call_site(fragment_, block)) {
    emit.mov(slot::call_site,
             static_cast<int32_t>(fragment_.request.places->number_of(fragment_.address(instruction))));
    emit.note(Field::place);
  }
  const WayOut way = way_out_of(fragment_, block);
  if (!way.returns && !way.loads_stack_pointer) return;

  // The instruction that leaves a function is still that function's cost.
  CallEvent event{.not_yet_counted = writer_.position.potential.instructions + 1, .kind = Kind::returned};
  if (way.loads_stack_pointer) {
    event.kind = way.leaves_changer ? Kind::changer_left : Kind::stack_loaded;
    event.then_returns = way.returns;
  }
  // A load that leaves the stack pointer at the innermost frame's return address is only part of an epilogue.
  way.returns && !way.leaves_changer ? follow_return(event) : go_out_of_line(event);
}

void InlineCalls::after(const Block& block, size_t index) {
  const x86::Shape& shape = *fragment_.body(block)[index].shape;
  if (!shape.repeats) return;
  go_out_of_line({.not_yet_counted = writer_.position.potential.instructions,
                  .kind = shape.memory.address32 ? Kind::repeated_short : Kind::repeated});
}

// ---- The usual cases ----

bool InlineCalls::are_flags_dead_at_start() const {
  return fragment_.request.code.stable && fragment_.options.uses(Optimisation::dead_flags) &&
         fragment_.blocks[writer_.position.block].live_in == 0;
}

/// For a wrong guess, with the key in rcx. It corrects the guess, and ends in a jump that is yet to be aimed, whose end
/// it returns. A call that is not in the table goes on to the way out, which must come next.
CacheAddress InlineCalls::search_table(const CallEvent& event) {
  x86::Assembler& cold = writer_.cold;
  cold.imul32(rdx, rcx, CachedCall::hash_factor);
  cold.add32(rdx, event.function);
  cold.note(Field::place);
  cold.and32(rdx, slot::call_table_mask);
  cold.add(rdx, slot::call_table);
  cold.mov(rdx, Mem{.index = rdx, .scale = sizeof(Address)});
  const std::array misses = jump_unless_found(cold, event, cold.here());
  cold.mov(rcx, slot::call_guess);
  cold.sub(rdx, slot::cached_calls);
  cold.mov32(Mem{rcx}, rdx);
  cold.add(rdx, slot::cached_calls);
  const CacheAddress end = cold.jump(x86::always, emit.here());
  for (const CacheAddress miss : misses) cold.aim(miss, end);
  return end;
}

void InlineCalls::follow_call(const CallEvent& event) {
  const bool keeps_flags = !are_flags_dead_at_start();
  emit.mov(slot::trace_spill, rcx);
  emit.mov(slot::trace_spill_2, rdx);
  if (keeps_flags) {
    emit.mov(slot::call_spill, rax);
    emit.flags_to_rax();
  }

  // rcx becomes the key. The comparison leaves the carry set for a call, and clear for a jump.
  emit.mov(rdx, slot::call_frame);
  emit.mov(rcx, Mem{rdx, offsetof(CachedFrame, call)});
  emit.mov(rcx, Mem{rcx, offsetof(CachedCall, context)});
  emit.add(rcx, slot::call_site);
  emit.cmp(rsp, Mem{rdx, offsetof(CachedFrame, stack_pointer)});
  const CacheAddress table_search = writer_.cold.here();
  const CacheAddress end_of_search = search_table(event);
  emit.jump(x86::if_above, way_out());
  emit.adc(rcx, rcx);

  // rdx becomes the cached call.
  emit.mov(rdx, slot::call_guess);
  emit.mov32(rdx, Mem{rdx});
  emit.add(rdx, slot::cached_calls);
  jump_unless_found(emit, event, table_search);
  writer_.cold.aim(end_of_search, emit.here());
  emit.dec32(Mem{rdx, offsetof(CachedCall, calls_left)});
  emit.jump(x86::if_not_greater, way_out());

  static_assert(offsetof(CachedCall, after_entry) == 0);
  emit.mov(slot::call_guess, rdx);
  emit.mov(rcx, slot::call_frame);
  emit.lea(rcx, {rcx, frame_bytes});
  emit.mov(slot::call_frame, rcx);
  emit.mov(Mem{rcx, offsetof(CachedFrame, call)}, rdx);
  emit.mov(Mem{rcx, offsetof(CachedFrame, stack_pointer)}, rsp);
  emit.mov(rcx, Mem{rdx, offsetof(CachedCall, left_at)});
  emit.sub(rcx, slot::running_total);
  if (event.not_yet_counted != 0) emit.lea(rcx, {rcx, -event.not_yet_counted});
  emit.add(Mem{rdx, offsetof(CachedCall, cost)}, rcx);

  come_back_here(event);
  if (keeps_flags) {
    emit.flags_from_rax();
    emit.mov(rax, slot::call_spill);
  }
  emit.mov(rcx, slot::trace_spill);
  emit.mov(rdx, slot::trace_spill_2);
}

// The flags are always live at a return, and this leaves them alone.
void InlineCalls::follow_return(const CallEvent& event) {
  emit.mov(slot::trace_spill, rcx);
  emit.mov(slot::trace_spill_2, rdx);
  const CacheAddress next_frame = emit.here();
  emit.mov(rdx, slot::call_frame);
  emit.mov(rcx, Mem{rdx, offsetof(CachedFrame, stack_pointer)});
  emit.bitwise_not(rcx);
  emit.lea(rcx, {rsp, 1, rcx});
  const CacheAddress matched = emit.jrcxz();
  emit.jump(x86::always, way_out());
  emit.aim_short(matched, emit.here());

  emit.lea(rcx, {rdx, -frame_bytes});
  emit.mov(slot::call_frame, rcx);
  emit.mov(rdx, Mem{rdx, offsetof(CachedFrame, call)});
  emit.mov(rcx, slot::running_total);
  if (event.not_yet_counted != 0) emit.lea(rcx, {rcx, event.not_yet_counted});
  emit.mov(Mem{rdx, offsetof(CachedCall, left_at)}, rcx);
  emit.lea(rcx, {rdx, offsetof(CachedCall, after_return)});
  emit.mov(slot::call_guess, rcx);
  emit.movzx8(rcx, Mem{rdx, offsetof(CachedCall, has_return_address)});
  emit.aim_short(emit.jrcxz(), next_frame);

  come_back_here(event);
  emit.mov(rcx, slot::trace_spill);
  emit.mov(rdx, slot::trace_spill_2);
}

// ---- All others ----

void InlineCalls::go_out_of_line(const CallEvent& event) {
  emit.mov(slot::trace_spill, rcx);
  emit.jump(x86::always, way_out());
  come_back_here(event);
  emit.mov(rcx, slot::trace_spill);
}

void InlineCalls::come_back_here(CallEvent event) {
  x86::Assembler& cold = writer_.cold;
  cold.mov(rcx, uint64_t{0});
  cold.note(Field::cache_address);
  const CacheAddress end_of_load = cold.here();
  cold.jump(x86::always, fragment_.options.glue.call_event);
  const CacheAddress record = cold.here();
  cold.patch_before(end_of_load, record);
  event.resume = emit.here();
  cold.data(event);
  cold.note(Field::cache_address, record + offsetof(CallEvent, resume) + sizeof event.resume);
  if (event.enters()) cold.note(Field::place, record + offsetof(CallEvent, function) + sizeof event.function);
}

}  // namespace whittle::engine
