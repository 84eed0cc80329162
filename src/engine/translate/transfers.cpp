#include "engine/translate/transfers.h"

#include <algorithm>
#include <utility>

namespace whittle::engine {

using x86::always;
using x86::Flow;
using x86::Mem;
using x86::Reg;
using enum x86::Reg;

bool loads_stack_pointer(const Fragment& fragment, const Block& block) {
  return std::ranges::any_of(fragment.body(block),
                             [](const Instruction& each) { return each.shape->loads_stack_pointer; });
}

Mem Transfers::table(Entry::Kind kind) const {
  const CacheAddress start = fragment_.options.glue.landing_tables + (static_cast<int64_t>(kind) * LANDING_TABLE_BYTES);
  return {.displacement = static_cast<int32_t>(value(start)), .index = rcx, .scale = 8};
}

Mem Transfers::table_slot(Entry::Kind kind, Address target) const {
  return {.displacement = table(kind).displacement + (static_cast<uint16_t>(target) * 8)};
}

// ---- Arriving ----

void Transfers::landing(Address address, Entry::Kind kind) {
  writer_.result.entries.push_back({.address = address, .code = emit.here(), .kind = kind});
  kind == Entry::Kind::return_landing ? emit.pop(rcx) : emit.mov(rcx, slot::target);
  const auto subtract = [&](int64_t amount) {
    for (int64_t part = 0; amount != 0; amount -= part) {
      part = std::clamp<int64_t>(amount, -INT32_MAX, INT32_MAX);
      emit.lea(rcx, {rcx, static_cast<int32_t>(-part)});
    }
  };
  // A far address goes in two halves; swapping the bytes brings the upper one within a displacement's reach.
  const auto low = static_cast<int32_t>(address);
  const auto high = static_cast<uint32_t>((address - low) >> 32);
  subtract(low);
  if (high != 0) {
    emit.bswap(rcx);
    subtract(__builtin_bswap32(high));
  }
  const CacheAddress matched = emit.jrcxz();
  emit.jump(always, fragment_.options.glue.missed[static_cast<size_t>(kind)]);
  emit.aim_short(matched, emit.here());
  emit.mov(rcx, slot::spill);
}

void Transfers::disable_landing(uint8_t* landing) {
  constexpr uint8_t pop_rcx = 0x59;
  constexpr uint8_t jrcxz = 0xe3;
  constexpr uint8_t gs = 0x65;
  uint8_t* code = landing + 1;
  if (*landing != pop_rcx) code = landing + (*landing == gs ? 9 : 7);
  while (*code != jrcxz) {
    const bool is_bswap = code[1] == 0x0f;
    const bool is_long_lea = code[2] >> 6 == 2;
    code += is_bswap ? 3 : (is_long_lea ? 7 : 4);  // NOLINT(readability-avoid-nested-conditional-operator)
  }
  std::atomic_ref(code[1]).store(0, std::memory_order_release);
}

void Transfers::prologue(Address address, Arrival arrival, x86::FlagSet live_flags) {
  if (arrival <= Arrival::by_indirect_call) landing(address, static_cast<Entry::Kind>(arrival));
  if (arrival == Arrival::by_call || arrival == Arrival::by_indirect_call) {
    writer_.result.entries.push_back({.address = address,
                                      .code = emit.here(),
                                      .kind = Entry::Kind::call_entry,
                                      .open = true,
                                      .live_flags = live_flags});
    emit.lea(rsp, {rsp, 8});
  }
}

// ---- Direct branches ----

uint32_t Transfers::size_bound(const Block& block) const {
  constexpr uint32_t too_far = 128;
  const auto counter_bound = [](const Counter& counter) -> uint32_t {
    static constexpr std::array<uint32_t, 5> by_way = {0, 10, 9, 23, 40};
    return by_way[static_cast<size_t>(counter.way)];
  };
  const auto edge_bound = [&](const Edge& edge) -> uint32_t {
    if (edge.kind == Edge::Kind::none) return 0;
    if (edge.kind == Edge::Kind::lookup) return too_far;
    return edge.kind == Edge::Kind::lazy ? 9 : 6;
  };
  uint32_t bound = counter_bound(block.counter) + counter_bound(block.fall_counter) + edge_bound(block.taken);
  for (const Instruction& instruction : fragment_.body(block)) {
    const x86::Shape& shape = *instruction.shape;
    if (instruction.flow != Flow::next) break;
    const bool same_length = shape.plain || (shape.rip_relative && !shape.saves_vector_state &&
                                             is_near(fragment_.operand_address(instruction)));
    bound += same_length ? shape.length : too_far;
  }
  const auto next_bound = [&](const Edge& edge) {
    return edge.kind == Edge::Kind::local && &fragment_.blocks[edge.block] == &block + 1 ? 0 : edge_bound(edge);
  };
  switch (block.flow) {
    case Flow::next:
    case Flow::branch:
    case Flow::jump:
      return bound + next_bound(block.fall);
    case Flow::call:
      return bound + 29 + next_bound(block.after_call);
    case Flow::ret:
      return bound + (fragment_.last(block).shape->immediate_size == 0 ? 15 : too_far);
    default:
      return too_far;
  }
}

void Transfers::plan() {
  start_bounds_.clear();
  const TranslatorOptions& options = fragment_.options;
  const bool sizes_known = fragment_.request.code.stable && is_near(fragment_.request.code.end) && !options.cache_sim &&
                           !options.branch_sim && !options.calls && !options.watch_stack_switches &&
                           options.uses(protocol::Optimisation::return_prediction);
  if (!sizes_known || !options.uses(protocol::Optimisation::short_jumps)) return;
  uint32_t start = 0;
  for (const Block& block : fragment_.blocks) {
    start += size_bound(block);
    start_bounds_.push_back(start);
  }
}

void Transfers::local_jump(const Block& from, x86::Condition condition, uint16_t to) {
  const CacheAddress target = fragment_.blocks[to].code;
  if (target == CacheAddress::none) {
    // The bounds are of where blocks end. Between this jump and its block's end come at most a counter and a jump.
    const size_t index = &from - fragment_.blocks.data();
    const bool falls_on = from.fall.kind == Edge::Kind::local && from.fall.block == index + 1 && !from.fall_counter;
    const uint32_t rest_of_block = condition == always || falls_on ? 0 : 49;
    const bool is_short = !start_bounds_.empty() && from.fall.kind != Edge::Kind::lookup &&
                          from.flow != Flow::counting_branch &&
                          start_bounds_[to - 1] - start_bounds_[index] + rest_of_block <= INT8_MAX;
    forward_.push_back({is_short ? emit.jump_short(condition) : emit.jump(condition, emit.here()), to, is_short});
  } else if (x86::fits_int8(target - (emit.here() + 2)) &&
             fragment_.options.uses(protocol::Optimisation::short_jumps)) {
    emit.aim_short(emit.jump_short(condition), target);
  } else {
    emit.jump(condition, target);
  }
}

void Transfers::finish() {
  for (const Forward& jump : forward_) {
    const CacheAddress target = fragment_.blocks[jump.block].code;
    jump.is_short ? emit.aim_short(jump.end, target) : emit.aim(jump.end, target);
  }
  forward_.clear();
}

CacheAddress Transfers::stub(Address target, Arrival arrival, CacheAddress end_of_branch) {
  const CacheAddress start = writer_.cold.here();
  const Exit exit{.kind = Exit::Kind::unlinked, .arrival = arrival, .site = end_of_branch, .target = target};
  writer_.leave(writer_.cold, exit, fragment_.options.glue.enter_runtime);
  return start;
}

void Transfers::set_target(Address target) {
  emit.mov(slot::spill, rcx);
  emit.mov(rcx, target);
  emit.mov(slot::target, rcx);
}

void Transfers::jump(const Block& from, x86::Condition condition, const Edge& edge) {
  if (edge.kind == Edge::Kind::local) {
    local_jump(from, condition, edge.block);
  } else if (edge.kind == Edge::Kind::known) {
    emit.jump(condition, edge.entry->code);
  } else if (edge.kind == Edge::Kind::lazy) {
    emit.make_patchable(condition == always ? 1 : 2);
    const CacheAddress end = emit.jump(condition, emit.here());
    emit.aim(end, stub(edge.target, Arrival::by_jump, end));
  } else {
    const CacheAddress skip = condition == always ? CacheAddress::none : emit.jump_short(condition ^ 1);
    set_target(edge.target);
    emit.jmp(table_slot(Entry::Kind::jump_landing, edge.target));
    if (skip != CacheAddress::none) emit.aim_short(skip, emit.here());
  }
}

void Transfers::go_on(const Block& block, const Edge& edge) {
  const bool is_next = edge.kind == Edge::Kind::local && &fragment_.blocks[edge.block] == &block + 1;
  if (edge.kind != Edge::Kind::none && !is_next) jump(block, always, edge);
}

void Transfers::counting_branch(const Block& block) {
  const Instruction& instruction = fragment_.last(block);
  emit.copy(fragment_.bytes(instruction), instruction.shape->length);
  const CacheAddress taken = emit.here();
  const CacheAddress not_taken = emit.jump_short(always);
  emit.aim_short(taken, emit.here());
  jump(block, always, block.taken);
  emit.aim_short(not_taken, emit.here());
}

// ---- Calls, returns and indirect jumps ----

void Transfers::push_return_address(Address address, Reg spilled) {
  writer_.may_fault(spilled, 0, [&] {
    if (is_near(address)) return emit.push(static_cast<int32_t>(address));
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
    writer_.may_fault(rcx, 0, [&] { emit.mov(rcx, writer_.operand(instruction, rcx)); });
  }
  emit.mov(slot::target, holder);
  if (writer_.is_lent(holder)) emit.mov(rcx, std::exchange(holder, rcx));
  writer_.reclaim_registers(*instruction.shape);
  return holder;
}

void Transfers::call(const Block& block) {
  if (block.same_call != nullptr) {
    emit.jump(always, static_cast<CacheAddress>(block.same_call->detail));
    return;
  }
  const Instruction& instruction = fragment_.last(block);
  const Address return_address = fragment_.end(instruction);
  const CacheAddress start = emit.here();
  const Edge& callee = block.taken;
  const bool through_table = callee.kind == Edge::Kind::dynamic || callee.kind == Edge::Kind::lookup;
  const Reg spilled = through_table ? rcx : none;
  if (callee.kind == Edge::Kind::dynamic) {
    emit.mov(slot::spill, rcx);
    emit.movzx16(rcx, load_target(instruction));
  } else if (through_table) {
    set_target(callee.target);
  }
  push_return_address(return_address, spilled);
  writer_.may_fault(spilled, Mark::extra_word, [&] {
    if (callee.kind == Edge::Kind::dynamic) {
      emit.call(table(Entry::Kind::call_landing));
    } else if (through_table) {
      emit.call(table_slot(Entry::Kind::call_landing, callee.target));
    } else if (callee.kind == Edge::Kind::known) {
      emit.call(callee.entry->code);
    } else {
      emit.make_patchable(1);
      const CacheAddress end = emit.call(emit.here());
      emit.aim(end, stub(callee.target, Arrival::by_call, end));
    }
  });

  landing(return_address, Entry::Kind::return_landing);
  Entry& entry = writer_.result.entries.back();
  entry.detail = value(start);
  entry.call_length = fragment_.request.code.stable ? instruction.shape->length : 0;
  go_on(block, block.after_call);
}

void Transfers::jump_to_target(const Block& block, Reg holder) {
  if (fragment_.options.watch_stack_switches && loads_stack_pointer(fragment_, block)) {
    emit.jump(always, fragment_.options.glue.stack_switched);
    return;
  }
  emit.movzx16(rcx, holder);
  emit.jmp(table(Entry::Kind::jump_landing));
}

void Transfers::indirect_jump(const Block& block, bool rcx_spilled) {
  if (!rcx_spilled) emit.mov(slot::spill, rcx);
  jump_to_target(block, load_target(fragment_.last(block)));
}

void Transfers::ret(const Block& block, bool rcx_spilled) {
  const Instruction& instruction = fragment_.last(block);
  const auto released = static_cast<uint16_t>(instruction.shape->immediate(fragment_.bytes(instruction)));
  if (!rcx_spilled) emit.mov(slot::spill, rcx);
  const bool watched = fragment_.options.watch_stack_switches && loads_stack_pointer(fragment_, block);
  if (released == 0 && !watched && fragment_.options.uses(protocol::Optimisation::return_prediction)) {
    writer_.may_fault(rcx, 0, [&] {
      emit.movzx16(rcx, Mem{rsp});
      emit.push(table(Entry::Kind::return_landing));
    });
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
  const Exit exit{.kind = shape.service == x86::Service::none ? Exit::Kind::request : Exit::Kind::service,
                  .service = shape.service,
                  .length = shape.length,
                  .site = emit.here(),
                  .target = fragment_.end(instruction)};
  writer_.leave(emit, exit, fragment_.options.glue.enter_runtime);
}

void Transfers::transfer(const Block& block, bool rcx_spilled) {
  switch (block.flow) {
    case Flow::jump:
      return go_on(block, block.taken);
    case Flow::branch:
      return jump(block, fragment_.last(block).shape->condition, block.taken);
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
