#include "engine/translate/transfers.h"

namespace whittle::engine {

using x86::always;
using x86::Field;
using x86::Flow;
using x86::Mem;
using x86::Reg;
using enum x86::Reg;
using enum EntryPoint::Kind;

// ---- Arriving ----

void Transfers::prologue(Address address, Arrival arrival, x86::FlagSet live_flags, bool is_pushed_over,
                         bool restores_rcx) {
  std::vector<EntryPoint>& entries = writer_.result.entries;
  const bool is_indirect = arrival != Arrival::by_call && arrival != Arrival::by_jump;
  if (is_indirect) entries.push_back(emit_landing(emit, glue_, address, entry_kind(arrival)));
  if (is_indirect && restores_rcx) emit.mov(rcx, slot::spill);
  if (!is_call(arrival)) return;
  entries.push_back({.address = address,
                     .code = emit.here(),
                     .kind = call_entry,
                     .open = true,
                     .live_flags = live_flags,
                     .is_patchable = true});
  drop_landing_address(is_pushed_over);
}

bool Transfers::starts_with_push(Address address) const {
  constexpr uint8_t high_register = 0x41;
  constexpr uint8_t push_register = 0x50;
  const CodeView& code = fragment_.request.code;
  if (!code.stable) return false;
  const uint8_t* const bytes = code.at(address);
  return (bytes[bytes[0] == high_register ? 1 : 0] & ~7) == push_register;
}

/// Addresses of the cache differ from run to run, so none may stay on the stack for the program to come across.
void Transfers::drop_landing_address(bool is_pushed_over) {
  if (!is_pushed_over) emit.mov32(Mem{rsp}, 0);
  emit.lea(rsp, {rsp, sizeof(Address)});
}

// ---- Direct branches ----

void Transfers::local_jump(const Block* from, x86::Condition condition, uint16_t to) {
  const CacheAddress target = fragment_.blocks[to].code;
  if (target == CacheAddress::none) {
    const bool is_short = from != nullptr && plan_.can_be_short(*from, condition != always, to);
    const CacheAddress end = is_short ? emit.jump_short(condition) : emit.jump(condition, emit.here());
    forward_.push_back({end, to, is_short});
  } else if (x86::fits_int8(target - (emit.here() + x86::Assembler::short_jump_bytes)) &&
             fragment_.options.uses(Optimisation::short_jumps)) {
    emit.aim_short(emit.jump_short(condition), target);
  } else {
    emit.jump(condition, target);
  }
}

void Transfers::finish() {
  for (const Trampoline& trampoline : trampolines_) {
    emit.aim(trampoline.branch_end, emit.here());
    emit_counter_step(emit, fragment_.options, *trampoline.counter, false);
    jump(nullptr, always, *trampoline.edge);
  }
  trampolines_.clear();
  for (const ForwardJump& jump : forward_) {
    const CacheAddress target = fragment_.blocks[jump.block].code;
    if (jump.is_short) {
      emit.aim_short(jump.end, target);
    } else {
      emit.aim(jump.end, target);
    }
  }
  forward_.clear();
}

void Transfers::aim_at_stub(const LooseBranch& branch) {
  emit.aim(branch.end, writer_.cold.here());
  const CacheExit exit{
      .kind = CacheExit::Kind::unlinked, .arrival = branch.arrival, .origin = branch.end, .target = branch.target};
  writer_.leave(writer_.cold, exit, glue_.enter_runtime);
}

/// Nearly all such branches of stored code are linked before it is stored, and then a stub would only take room.
void Transfers::leave_unlinked(const LooseBranch& branch) {
  const bool is_for_store = fragment_.request.code.is_for_store();
  if (is_for_store || fragment_.is_hot()) writer_.result.loose_branches.push_back(branch);
  if (!is_for_store) aim_at_stub(branch);
}

void Transfers::leave_unforeseen(const UnforeseenEdge& edge) {
  x86::Assembler& cold = writer_.cold;
  emit.aim(edge.branch_end, cold.here());
  cold.mov32(slot::exit, UnforeseenEdge::exit_flag | value(edge.branch_end));
  cold.note(Field::cache_address);
  cold.jump(always, glue_.enter_runtime);
  writer_.result.unforeseen_edges.push_back(edge);
}

void Transfers::leave_unforeseen(const Block& from, const Edge& edge, CacheAddress end_of_branch) {
  const Work counted = from.counter ? from.counter.weight : Work{};
  leave_unforeseen({.branch_end = end_of_branch,
                    .target = static_cast<uint32_t>(edge.target),
                    .potential = from.potential + fragment_.work(from) + -counted,
                    .end_offset = from.offset + from.size,
                    .block = writer_.position.block,
                    .falls = &edge == &from.fall,
                    .block_counted = 1,
                    .live_flags = from.live_out});
}

/// With the target in rcx. Code for the store cannot know which guess is its target's, and works that out as it runs.
Mem Transfers::guess_for(EntryPoint::Kind kind, Address target) {
  const Mem table = landing_table(glue_, kind);
  if (!fragment_.request.code.is_for_store())
    return {.displacement = table.displacement + (static_cast<uint16_t>(target) * table.scale)};
  emit.movzx16(rcx, rcx);
  return table;
}

void Transfers::set_target(Address target) {
  emit.mov(slot::spill, rcx);
  emit.mov(rcx, value(target));
  emit.note(Field::program_address);
  emit.mov(slot::target, rcx);
}

void Transfers::jump(const Block* from, x86::Condition condition, const Edge& edge) {
  if (edge.kind == Edge::Kind::local) {
    local_jump(from, condition, edge.block);
  } else if (edge.kind == Edge::Kind::known) {
    emit.jump(condition, edge.entry->code);
  } else if (edge.kind == Edge::Kind::lazy) {
    leave_unlinked({emit.patchable_jump(condition), Arrival::by_jump, edge.target});
  } else if (edge.kind == Edge::Kind::unforeseen) {
    leave_unforeseen(*from, edge, emit.patchable_jump(condition));
  } else {
    const CacheAddress skip = condition == always ? CacheAddress::none : emit.jump_short(x86::negated(condition));
    set_target(edge.target);
    emit.jmp(guess_for(jump_landing, edge.target));
    emit.note(Field::cache_address);
    if (skip != CacheAddress::none) emit.aim_short(skip, emit.here());
  }
}

void Transfers::go_on(const Block& block, const Edge& edge) {
  if (edge.kind != Edge::Kind::none && !fragment_.leads_to_next(block, edge)) jump(&block, always, edge);
}

/// Emits only the conditional jump. The block's emitter adds the edge on which that is not taken.
void Transfers::branch(const Block& block) {
  const x86::Condition condition = fragment_.last(block).shape->condition;
  if (fragment_.ticks(block)) return take(block, condition);
  const bool is_inverted = fragment_.is_inverted(block);
  const x86::Condition leaving = is_inverted ? x86::negated(condition) : condition;
  const Edge& edge = is_inverted ? block.fall : block.taken;
  const Counter& counter = is_inverted ? block.fall_counter : block.taken_counter;
  if (!counter) return jump(&block, leaving, edge);
  trampolines_.push_back({emit.jump(leaving, emit.here()), &edge, &counter});
}

/// Takes the block's direct branch, with a tick if it needs one.
void Transfers::take(const Block& block, x86::Condition condition) {
  if (!fragment_.ticks(block)) return jump(&block, condition, block.taken);
  const CacheAddress skip = condition == always ? CacheAddress::none : emit.jump_short(x86::negated(condition));
  tick_and_take(block);
  if (skip != CacheAddress::none) emit.aim_short(skip, emit.here());
}

/// `loop` and `jrcxz` have no long form, so the copy only hops to a jump that can go anywhere.
void Transfers::counting_branch(const Block& block) {
  const Instruction& instruction = fragment_.last(block);
  emit.copy(fragment_.bytes(instruction), instruction.shape->length);
  const CacheAddress taken = emit.here();
  const CacheAddress not_taken = emit.jump_short(always);
  emit.aim_short(taken, emit.here());
  take(block, always);
  emit.aim_short(not_taken, emit.here());
}

// ---- Calls, returns and indirect jumps ----

void Transfers::push_return_address(Address address, Reg spilled) {
  writer_.may_fault(spilled, 0, [&] {
    if (is_near(address)) {
      emit.push(static_cast<int32_t>(address));
      return emit.note(Field::program_address);
    }
    writer_.cold.align(sizeof address);
    emit.push(Mem{.displacement = static_cast<int32_t>(value(writer_.cold.here()))});
    writer_.cold.data(address);
  });
}

/// With rcx spilled: puts the branch's target in its slot, and returns a register that holds it too.
Reg Transfers::load_target(const Instruction& instruction) {
  Reg holder = instruction.shape->operand;
  if (holder == none) {
    holder = rcx;
    writer_.may_fault(rcx, 0, [&] { writer_.load_operand(rcx, instruction); });
  }
  emit.mov(slot::target, holder);
  if (writer_.is_lent(holder)) {
    emit.mov(rcx, holder);
    holder = rcx;
  }
  // Nothing of this block runs after the branch, so the reserved registers must be taken back before it.
  writer_.reclaim_registers(instruction);
  return holder;
}

/// A real call or return leaves zero below the return address. An inlined one must too, or a
/// collector that scans the stack would find a stale pointer there in one tier and not in the other.
void Transfers::clear_word_below(uint16_t mark_flags) {
  writer_.may_fault(none, mark_flags, [&] { emit_zero_below_stack(emit); });
}

void Transfers::call(const Block& block, bool rcx_spilled) {
  if (block.same_call != nullptr) {
    emit.jump(always, block.same_call->call_code);
    return;
  }
  const Instruction& instruction = fragment_.last(block);
  const Address return_address = fragment_.end(instruction);
  if (block.inlines_call) {
    push_return_address(return_address, none);
    clear_word_below(Mark::extra_word);
    return go_on(block, block.taken);
  }
  const CacheAddress start = emit.here();
  const Edge& callee = block.taken;
  const bool goes_through_table = callee.kind == Edge::Kind::dynamic || callee.kind == Edge::Kind::lookup;
  const Reg spilled = goes_through_table ? rcx : none;
  if (callee.kind == Edge::Kind::dynamic) {
    if (!rcx_spilled) emit.mov(slot::spill, rcx);
    const Reg holder = load_target(instruction);
    note_site(block);
    emit.movzx16(rcx, holder);
  } else if (callee.kind == Edge::Kind::lookup) {
    set_target(callee.target);
  }
  push_return_address(return_address, spilled);
  writer_.may_fault(spilled, Mark::extra_word, [&] { call_edge(callee); });
  after_call(block, return_address, start);
}

void Transfers::call_edge(const Edge& callee) {
  if (callee.kind == Edge::Kind::dynamic) {
    emit.call(landing_table(glue_, call_landing));
    emit.note(Field::cache_address);
  } else if (callee.kind == Edge::Kind::lookup) {
    emit.call(guess_for(call_landing, callee.target));
    emit.note(Field::cache_address);
  } else if (callee.kind == Edge::Kind::known) {
    emit.call(callee.entry->code);
  } else if (callee.kind == Edge::Kind::local) {
    forward_.push_back({emit.call(emit.here()), callee.block, false});
  } else {
    leave_unlinked({emit.patchable_call(), Arrival::by_call, callee.target});
  }
}

void Transfers::after_call(const Block& block, Address return_address, CacheAddress start) {
  // The return will find another copy's landing.
  if (block.after_call.kind == Edge::Kind::none) return emit.trap();
  EntryPoint landing = emit_landing(emit, glue_, return_address, return_landing);
  landing.call_code = start;
  // A hot call leads into its fragment's flow graph, where no other fragment may follow.
  const bool may_be_shared = fragment_.request.code.stable && !fragment_.is_hot();
  landing.call_length = may_be_shared ? fragment_.last(block).shape->length : 0;
  writer_.result.entries.push_back(landing);
  const Edge& onward = block.after_call;
  if (onward.kind != Edge::Kind::local || !fragment_.blocks[onward.block].finds_rcx_spilled) emit.mov(rcx, slot::spill);
  go_on(block, block.after_call);
}

/// The jump of an inlined PLT stub is where its caller really calls.
void Transfers::through_stub(const Block& block) {
  const CacheAddress start = emit.here();
  writer_.may_fault(none, 0, [&] { call_edge(block.taken); });
  after_call(block, block.after_call.target, start);
}

/// The second tier guesses the target of a branch through a fixed place by reading that. Others must be sampled.
void Transfers::note_site(const Block& block) {
  const Instruction& instruction = fragment_.last(block);
  if (!fragment_.may_be_promoted() || instruction.shape->rip_relative) return;
  emit.mov32(slot::branch_site, static_cast<uint32_t>(fragment_.end(instruction)));
  emit.note(Field::program_address);
}

bool Transfers::goes_into_goroutine(const Block& block) const {
  const protocol::GoRole role = fragment_.go_role(block);
  return role == protocol::GoRole::resumes || role == protocol::GoRole::preempts;
}

bool Transfers::is_watched_stack_switch(const Block& block) const {
  return (fragment_.options.watches_stack_switches && fragment_.loads_stack_pointer(block)) ||
         goes_into_goroutine(block);
}

void Transfers::jump_to_target(const Block& block, Reg holder) {
  if (goes_into_goroutine(block)) {
    emit.jump(always, writer_.cold.here());
    writer_.cold.mov(rcx, slot::spill);
    const CacheExit exit{.kind = CacheExit::Kind::left_go_function,
                         .length = static_cast<uint8_t>(fragment_.go_role(block))};
    writer_.leave(writer_.cold, exit, glue_.enter_runtime);
    return;
  }
  if (is_watched_stack_switch(block)) {
    emit.jump(always, glue_.stack_switched);
    return;
  }
  emit.movzx16(rcx, holder);
  emit.jmp(landing_table(glue_, jump_landing));
  emit.note(Field::cache_address);
}

void Transfers::indirect_jump(const Block& block, bool rcx_spilled) {
  if (block.after_call.kind != Edge::Kind::none) return through_stub(block);
  if (block.has_target()) return fragment_.ticks(block) ? take(block, always) : go_on(block, block.taken);
  if (!rcx_spilled) emit.mov(slot::spill, rcx);
  const Reg holder = load_target(fragment_.last(block));
  note_site(block);
  if (!fragment_.options.ticks) return jump_to_target(block, holder);
  const CacheAddress when_dry = tick_through_rcx();
  emit.mov(rcx, slot::target);
  jump_to_target(block, rcx);
  // Any way into the runtime will do, since that looks at the fuel.
  emit.aim_short(when_dry, emit.here());
  if (is_watched_stack_switch(block)) return jump_to_target(block, rcx);
  emit.jump(always, writer_.cold.here());
  writer_.cold.mov(rcx, slot::spill);
  writer_.leave(writer_.cold, {.arrival = Arrival::by_indirect_jump}, glue_.enter_runtime);
}

/// For `ret N`, with rcx spilled: moves the return address up over the arguments, so that a plain `ret` can do the
/// rest. V8 returns that way, and a call without its `ret` would put the processor's predictions out of step.
void Transfers::release_arguments(int32_t bytes) {
  writer_.may_fault(rcx, 0, [&] {
    emit.mov(rcx, Mem{rsp});
    emit.mov(Mem{rsp, bytes}, rcx);
  });
  emit.lea(rsp, {rsp, bytes});
}

void Transfers::ret(const Block& block, bool rcx_spilled) {
  if (block.has_target()) {
    clear_word_below(0);
    emit.lea(rsp, {rsp, sizeof(Address)});
    return go_on(block, block.taken);
  }
  const Instruction& instruction = fragment_.last(block);
  const auto released = static_cast<uint16_t>(instruction.shape->immediate(fragment_.bytes(instruction)));
  if (!rcx_spilled) emit.mov(slot::spill, rcx);
  if (released % sizeof(Address) == 0 && !is_watched_stack_switch(block) &&
      fragment_.options.uses(Optimisation::return_prediction)) {
    if (released != 0) release_arguments(released);
    writer_.may_fault(rcx, 0, [&] { emit_return_guess(emit, glue_); });
    emit.ret();
    return;
  }
  writer_.may_fault(rcx, 0, [&] { emit.pop(rcx); });
  if (released != 0) emit.lea(rsp, {rsp, released});
  emit.mov(slot::target, rcx);
  jump_to_target(block, rcx);
}

void Transfers::service(const Block& block) {
  const Instruction& instruction = fragment_.last(block);
  const x86::Shape& shape = *instruction.shape;
  const x86::Service service = shape.is_pause ? x86::Service::pause : shape.service;
  const CacheExit exit{.kind = service == x86::Service::none ? CacheExit::Kind::request : CacheExit::Kind::service,
                       .service = service,
                       .length = shape.length,
                       .origin = emit.here(),
                       .target = fragment_.end(instruction)};
  writer_.leave(emit, exit, glue_.enter_runtime);
}

void Transfers::transfer(const Block& block, bool rcx_spilled) {
  switch (block.flow) {
    case Flow::jump:
      return fragment_.ticks(block) ? take(block, always) : go_on(block, block.taken);
    case Flow::branch:
      return branch(block);
    case Flow::counting_branch:
      return counting_branch(block);
    case Flow::call:
    case Flow::indirect_call:
      return call(block, rcx_spilled);
    case Flow::indirect_jump:
      return indirect_jump(block, rcx_spilled);
    case Flow::ret:
      return ret(block, rcx_spilled);
    case Flow::service:
      return service(block);
    case Flow::next:
    case Flow::trap:
      return;
  }
}

}  // namespace whittle::engine
