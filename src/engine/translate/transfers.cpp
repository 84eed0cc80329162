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

void Transfers::prologue(Address address, Arrival arrival, x86::FlagSet live_flags) {
  std::vector<EntryPoint>& entries = writer_.result.entries;
  const bool is_indirect = arrival != Arrival::by_call && arrival != Arrival::by_jump;
  if (is_indirect) entries.push_back(emit_landing(emit, glue_, address, entry_kind(arrival)));
  if (!is_call(arrival)) return;
  entries.push_back(
      {.address = address, .code = emit.here(), .kind = call_entry, .open = true, .live_flags = live_flags});
  emit.lea(rsp, {rsp, sizeof(Address)});
}

// ---- Direct branches ----

void Transfers::local_jump(const Block& from, x86::Condition condition, uint16_t to) {
  const CacheAddress target = fragment_.blocks[to].code;
  if (target == CacheAddress::none) {
    const bool is_short = plan_.can_be_short(from, condition != always, to);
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
  if (fragment_.request.code.is_for_store()) return writer_.result.loose_branches.push_back(branch);
  aim_at_stub(branch);
}

void Transfers::leave_unforeseen(const Block& from, const Edge& edge, CacheAddress end_of_branch) {
  x86::Assembler& cold = writer_.cold;
  emit.aim(end_of_branch, cold.here());
  cold.mov32(slot::exit, UnforeseenEdge::exit_flag | value(end_of_branch));
  cold.note(Field::cache_address);
  cold.jump(always, glue_.enter_runtime);
  const Work counted = from.counter ? from.counter.weight : Work{};
  writer_.result.unforeseen_edges.push_back({.branch_end = end_of_branch,
                                             .target = static_cast<uint32_t>(edge.target),
                                             .potential = from.potential + fragment_.work(from) + -counted,
                                             .block = writer_.position.block,
                                             .end_offset = static_cast<uint16_t>(from.offset + from.size),
                                             .falls = &edge == &from.fall,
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

void Transfers::jump(const Block& from, x86::Condition condition, const Edge& edge) {
  if (edge.kind == Edge::Kind::local) {
    local_jump(from, condition, edge.block);
  } else if (edge.kind == Edge::Kind::known) {
    emit.jump(condition, edge.entry->code);
  } else if (edge.kind == Edge::Kind::lazy) {
    leave_unlinked({emit.patchable_jump(condition), Arrival::by_jump, edge.target});
  } else if (edge.kind == Edge::Kind::unforeseen) {
    leave_unforeseen(from, edge, emit.patchable_jump(condition));
  } else {
    const CacheAddress skip = condition == always ? CacheAddress::none : emit.jump_short(x86::negated(condition));
    set_target(edge.target);
    emit.jmp(guess_for(jump_landing, edge.target));
    emit.note(Field::cache_address);
    if (skip != CacheAddress::none) emit.aim_short(skip, emit.here());
  }
}

void Transfers::go_on(const Block& block, const Edge& edge) {
  if (edge.kind != Edge::Kind::none && !fragment_.leads_to_next(block, edge)) jump(block, always, edge);
}

// ---- Ticks ----

bool Transfers::can_tick_with_flags(const Block& block) const {
  if (!fragment_.request.code.stable || !fragment_.options.uses(Optimisation::dead_flags)) return false;
  const Edge& edge = block.taken;
  if (edge.kind == Edge::Kind::local) return fragment_.blocks[edge.block].live_in == 0;
  return (edge.kind == Edge::Kind::known ? edge.entry->live_flags : block.live_out) == 0;
}

/// With rcx spilled. Returns the short jump that is taken when the fuel is gone.
CacheAddress Transfers::tick_through_rcx() {
  emit.mov(rcx, slot::fuel);
  emit.lea(rcx, {rcx, -1});
  emit.mov(slot::fuel, rcx);
  return emit.jrcxz();
}

void Transfers::tick_and_take(const Block& block) {
  const bool uses_flags = can_tick_with_flags(block);
  CacheAddress when_dry = CacheAddress::none;
  if (uses_flags) {
    emit.add(slot::fuel, -1);
    emit.jump(x86::if_equal, writer_.cold.here());
  } else {
    emit.mov(slot::spill, rcx);
    when_dry = tick_through_rcx();
    emit.mov(rcx, slot::spill);
  }

  // The thread leaves its block here, with all of it done, and usually comes back here.
  const Mark before_branch = writer_.position;
  writer_.pass(fragment_.last(block));
  writer_.mark_boundary(false);
  writer_.position = before_branch;
  const Edge& edge = block.taken;
  const bool skips_hook = fragment_.options.calls && edge.kind == Edge::Kind::local &&
                          hook_at(fragment_.request.code.hooks, edge.target) != nullptr;
  const CacheExit exit{.kind = skips_hook ? CacheExit::Kind::out_of_fuel_in_function : CacheExit::Kind::out_of_fuel,
                       .origin = emit.here(),
                       .target = edge.target};
  const CacheAddress way_out = writer_.cold.here();
  if (!uses_flags) writer_.cold.mov(rcx, slot::spill);
  writer_.leave(writer_.cold, exit, glue_.enter_runtime);
  jump(block, always, edge);
  if (uses_flags) return;
  emit.aim_short(when_dry, emit.here());
  emit.jump(always, way_out);
}

/// Takes the block's direct branch.
void Transfers::take(const Block& block, x86::Condition condition) {
  if (!fragment_.ticks(block)) return jump(block, condition, block.taken);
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

void Transfers::call(const Block& block) {
  if (block.same_call != nullptr) {
    emit.jump(always, block.same_call->call_code);
    return;
  }
  const Instruction& instruction = fragment_.last(block);
  const Address return_address = fragment_.end(instruction);
  const CacheAddress start = emit.here();
  const Edge& callee = block.taken;
  const bool goes_through_table = callee.kind == Edge::Kind::dynamic || callee.kind == Edge::Kind::lookup;
  const Reg spilled = goes_through_table ? rcx : none;
  if (callee.kind == Edge::Kind::dynamic) {
    emit.mov(slot::spill, rcx);
    const Reg holder = load_target(instruction);
    emit.movzx16(rcx, holder);
  } else if (callee.kind == Edge::Kind::lookup) {
    set_target(callee.target);
  }
  push_return_address(return_address, spilled);
  writer_.may_fault(spilled, Mark::extra_word, [&] {
    if (callee.kind == Edge::Kind::dynamic) {
      emit.call(landing_table(glue_, call_landing));
      emit.note(Field::cache_address);
    } else if (callee.kind == Edge::Kind::lookup) {
      emit.call(guess_for(call_landing, callee.target));
      emit.note(Field::cache_address);
    } else if (callee.kind == Edge::Kind::known) {
      emit.call(callee.entry->code);
    } else {
      leave_unlinked({emit.patchable_call(), Arrival::by_call, callee.target});
    }
  });

  EntryPoint landing = emit_landing(emit, glue_, return_address, return_landing);
  landing.call_code = start;
  landing.call_length = fragment_.request.code.stable ? instruction.shape->length : 0;
  writer_.result.entries.push_back(landing);
  go_on(block, block.after_call);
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
  if (!rcx_spilled) emit.mov(slot::spill, rcx);
  const Reg holder = load_target(fragment_.last(block));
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

void Transfers::ret(const Block& block, bool rcx_spilled) {
  const Instruction& instruction = fragment_.last(block);
  const auto released = static_cast<uint16_t>(instruction.shape->immediate(fragment_.bytes(instruction)));
  if (!rcx_spilled) emit.mov(slot::spill, rcx);
  if (released == 0 && !is_watched_stack_switch(block) && fragment_.options.uses(Optimisation::return_prediction)) {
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
      if (!fragment_.is_inverted(block)) return take(block, fragment_.last(block).shape->condition);
      jump(block, x86::negated(fragment_.last(block).shape->condition), block.fall);
      return go_on(block, block.taken);
    case Flow::counting_branch:
      return counting_branch(block);
    case Flow::call:
    case Flow::indirect_call:
      return call(block);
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
