#include "engine/translate/tracer.h"

#include <bit>

#include "engine/translate/transfers.h"

namespace whittle::engine {
namespace {

using raw::Event;
using trace::Kind;
using x86::Flow;
using x86::Mem;
using x86::Reg;

/// Must run with the program's own registers and with the stretch closed. Stepping would show in a `pushf`.
bool stands_alone(const Instruction& instruction) {
  const x86::Shape& shape = *instruction.shape;
  return shape.repeats || shape.moves_flags_register || shape.saves_vector_state || instruction.flow == Flow::trap;
}

unsigned entries_bound(const x86::Shape& shape) { return shape.lanes.count != 0 ? trace::lanes_entries + 1 : 8; }

}  // namespace

// ---- The buffer ----

void Tracer::open(x86::RegSet taken) {
  auto free = static_cast<x86::RegSet>(~(taken | bit(Reg::rsp)));
  cursor_ = static_cast<Reg>(std::countr_zero(free));
  free &= free - 1;
  scratch_ = static_cast<Reg>(std::countr_zero(free));
  emit.mov(slot::trace_spill, cursor_);
  emit.mov(slot::trace_spill_2, scratch_);
  emit.mov(cursor_, slot::trace_cursor);
  emit.mov(scratch_, Mem{cursor_, trace::look_ahead_bytes});
  entries_ = 0;
  writer_.position.flags |= Mark::tracing;
}

void Tracer::open_stretch(std::span<const Instruction> body, size_t index, size_t limit) {
  constexpr int borrowed_and_rsp = 3;
  x86::RegSet taken = body[index].shape->registers_used;
  unsigned entries = entries_bound(*body[index].shape);
  for (stretch_end_ = index + 1; stretch_end_ < limit && !stands_alone(body[index]); ++stretch_end_) {
    const x86::Shape& next = *body[stretch_end_].shape;
    const x86::RegSet with_next = taken | next.registers_used;
    entries += entries_bound(next);
    if (stands_alone(body[stretch_end_]) || entries > trace::max_entries_at_once ||
        std::popcount(with_next) > 16 - borrowed_and_rsp) {
      break;
    }
    taken = with_next;
  }
  open(taken);
}

void Tracer::close() {
  emit.lea(cursor_, word());
  emit.mov(slot::trace_cursor, cursor_);
  emit.mov(cursor_, slot::trace_spill);
  emit.mov(scratch_, slot::trace_spill_2);
  cursor_ = Reg::none;
  writer_.position.flags &= ~Mark::tracing;
}

Mem Tracer::word(int32_t offset) const {
  return {cursor_, static_cast<int32_t>(entries_ * sizeof(trace::Entry)) + offset};
}

void Tracer::finish_entry(uint32_t tag) {
  emit.mov32(word(offsetof(trace::Entry, tag)), tag);
  ++entries_;
}

void Tracer::put(Reg word_register, uint32_t tag) {
  emit.mov(word(), word_register);
  finish_entry(tag);
}

void Tracer::put(uint64_t constant, uint32_t tag) {
  if (is_near(constant)) {
    emit.mov(word(), static_cast<int32_t>(constant));
    finish_entry(tag);
  } else {
    emit.mov(scratch_, constant);
    put(scratch_, tag);
  }
}

// ---- Caches ----

void Tracer::plan() {
  if (!unit_.options.cache_sim) return;
  for (Block& block : unit_.blocks) block.line_fetched = !block.open;
  for (const Block& from : unit_.blocks) {
    for (const Edge* edge : {&from.taken, &from.fall}) {
      const bool changes_line = line(edge->target) != line(unit_.end(unit_.last(from)) - 1);
      if (edge->kind == Edge::Kind::local && changes_line) unit_.blocks[edge->block].line_fetched = false;
    }
  }
}

bool Tracer::starts_in_seen_line(const Block& block, size_t index) const {
  const Address first = unit_.address(unit_.body(block)[index]);
  return index == 0 ? block.line_fetched : line(first - 1) == line(first);
}

// Only the first instruction to touch a line can miss it.
bool Tracer::needs_fetch(const Block& block, size_t index) const {
  const Instruction& instruction = unit_.body(block)[index];
  return !starts_in_seen_line(block, index) || line(unit_.end(instruction) - 1) != line(unit_.address(instruction));
}

void Tracer::fetch(const Block& block, size_t index) {
  const Address first = unit_.address(unit_.body(block)[index]);
  const Address last = unit_.end(unit_.body(block)[index]) - 1;
  const uint32_t counter = writer_.add_probe(Event::I1mr, 2, true);
  if (starts_in_seen_line(block, index) || line(last) == line(first)) {
    put(last, counter << trace::counter_shift | trace::fetch);
  } else {
    put(first, counter << trace::counter_shift | trace::fetch | static_cast<uint32_t>(last - first));
  }
}

void Tracer::form_address(const Instruction& instruction, const x86::Access& access) {
  if (access.base != Reg::none) return emit.lea(scratch_, {access.base, access.displacement});
  const Mem& operand = instruction.shape->memory;
  if (operand.segment != x86::Segment::fs) return emit.lea(scratch_, writer_.operand(instruction, scratch_));
  emit.mov(scratch_, slot::fs_base);
  emit.lea(scratch_,
           {scratch_, static_cast<int32_t>(unit_.operand_address(instruction)), operand.index, operand.scale});
  if (operand.base != Reg::none) emit.lea(scratch_, {operand.base, 0, scratch_});
}

void Tracer::lanes(const Instruction& instruction, uint32_t counter) {
  const x86::Shape& shape = *instruction.shape;
  const x86::Lanes& lanes = shape.lanes;
  const bool evex = lanes.mask == x86::Lanes::Mask::mask_register;
  const int32_t indices = word(trace::lane_indices_offset).displacement;
  const int32_t mask = word(trace::lane_mask_offset).displacement;
  if (lanes.index_size != 0) {
    evex ? emit.store_zmm(cursor_, indices, lanes.index_number) : emit.store_ymm(cursor_, indices, lanes.index_number);
  }
  evex ? emit.store_mask(cursor_, mask, lanes.mask_number, lanes.count > 16)
       : emit.store_ymm(cursor_, mask, lanes.mask_number);
  put(scratch_, trace::tag(Kind::lanes, counter));
  const trace::LanesWord description{shape.accesses[0].size, lanes.count, lanes.index_size, shape.memory.scale};
  put(std::bit_cast<uint32_t>(description), evex ? 1 : 0);
  entries_ += trace::lanes_entries - 2;
}

void Tracer::accesses(const Instruction& instruction) {
  const x86::Shape& shape = *instruction.shape;
  // An instruction reads before it writes, whatever the order of its operands.
  for (const bool writes : {false, true}) {
    for (const x86::Access& access : shape.accesses) {
      if (access.size == 0 || access.write != writes) continue;
      const uint32_t counter = writer_.add_probe(writes ? Event::Dw : Event::Dr, 3);
      form_address(instruction, access);
      if (shape.lanes.count != 0) return lanes(instruction, counter);
      put(scratch_, counter << trace::counter_shift | (access.size - 1));
    }
  }
}

void Tracer::string_start(const Instruction& instruction) {
  trace::StringTag tag{.element_size = instruction.shape->accesses[0].size};
  uint32_t first_counter = 0;
  for (const bool writes : {false, true}) {
    for (const x86::Access& access : instruction.shape->accesses) {
      if (access.size == 0 || access.write != writes) continue;
      const uint32_t counter = unit_.options.cache_sim ? writer_.add_probe(writes ? Event::Dw : Event::Dr, 3) : 0;
      const bool is_first = tag.first == trace::StringTag::unused;
      if (is_first) first_counter = counter;
      (is_first ? tag.first : tag.second) =
          access.base == Reg::rsi ? trace::StringTag::through_rsi : trace::StringTag::through_rdi;
    }
  }
  put(Reg::rsi, trace::tag(Kind::string_start, first_counter));
  put(Reg::rdi, std::bit_cast<uint32_t>(tag));
}

// ---- Branches and calls ----

void Tracer::branch(const Instruction& instruction) {
  const x86::Shape& shape = *instruction.shape;
  const auto address = static_cast<uint32_t>(unit_.address(instruction));
  const auto outcome = [&](x86::Condition condition, uint32_t tag) {
    emit.set(condition, word());
    emit.mov32(word(4), address);
    finish_entry(tag);
  };
  if (instruction.flow == Flow::branch) {
    outcome(shape.condition, trace::tag(Kind::branch, writer_.add_probe(Event::Bc, 2)));
  } else if (instruction.flow == Flow::counting_branch) {
    shape.memory.address32 ? emit.mov32(scratch_, Reg::rcx) : emit.mov(scratch_, Reg::rcx);
    put(scratch_, trace::tag(Kind::counting_branch, writer_.add_probe(Event::Bc, 2)));
    outcome(x86::if_equal, shape.condition);
  } else if (instruction.flow == Flow::indirect_jump || instruction.flow == Flow::indirect_call) {
    if (shape.operand == Reg::none) {
      writer_.may_fault(Reg::none, 0, [&] { emit.mov(scratch_, writer_.operand(instruction, scratch_)); });
    }
    put(shape.operand == Reg::none ? scratch_ : shape.operand,
        trace::tag(Kind::indirect_branch, writer_.add_probe(Event::Bi, 2)));
    finish_entry(address);
  }
}

void Tracer::stack_event(uint32_t tag, int32_t instructions_ahead, uint32_t second_tag) {
  put(Reg::rsp, tag);
  emit.mov(scratch_, slot::running_total);
  if (instructions_ahead != 0) emit.lea(scratch_, {scratch_, instructions_ahead});
  put(scratch_, second_tag);
}

void Tracer::function_entered(const Hook& hook) {
  open(0);
  const uint32_t identity = writer_.add_probe(Event::none, 0, true);
  stack_event(trace::tag(Kind::function_entered, identity), 0, (hook.roles & raw::Question::stub) != 0 ? 1 : 0);
  close();
}

void Tracer::leave_function(const Block& block) {
  const int32_t with_this_instruction = writer_.position.potential + 1;
  if (loads_stack_pointer(unit_, block)) stack_event(trace::tag(Kind::stack_loaded), with_this_instruction, 0);
  if (block.flow == Flow::ret) stack_event(trace::tag(Kind::returned), with_this_instruction, 0);
}

// ---- Around each instruction ----

void Tracer::before(const Block& block, size_t index, size_t limit) {
  const TranslatorOptions& options = unit_.options;
  const std::span<const Instruction> body = unit_.body(block);
  const Instruction& instruction = body[index];
  const Flow flow = instruction.flow;
  const bool is_string = instruction.shape->repeats && (options.cache_sim || options.calls);
  const bool is_predicted = options.branch_sim && (flow == Flow::branch || flow == Flow::counting_branch ||
                                                   flow == Flow::indirect_jump || flow == Flow::indirect_call);
  const bool may_leave_function =
      options.calls && (flow == Flow::ret || (flow == Flow::indirect_jump && loads_stack_pointer(unit_, block)));
  const bool is_fetched = options.cache_sim && needs_fetch(block, index);
  const bool is_access = options.cache_sim && instruction.shape->accesses[0].size != 0;
  if (!is_open() && !is_fetched && !is_access && !is_string && !is_predicted && !may_leave_function) return;

  if (!is_open()) open_stretch(body, index, options.cache_sim ? limit : index + 1);
  // Should the instruction fault, it has made none of its accesses.
  writer_.position.detail = static_cast<uint16_t>(number(cursor_) << 12 | number(scratch_) << 8 | entries_);
  if (is_fetched) fetch(block, index);
  if (is_string) {
    string_start(instruction);
  } else if (options.cache_sim) {
    accesses(instruction);
  }
  if (is_predicted) branch(instruction);
  if (may_leave_function) leave_function(block);
  if (flow != Flow::next || stands_alone(instruction)) close();
}

void Tracer::after(const Instruction& instruction, size_t index) {
  if (is_open() && index + 1 == stretch_end_) close();
  if (instruction.shape->repeats && (unit_.options.cache_sim || unit_.options.calls)) {
    open(instruction.shape->registers_used);
    put(Reg::rsi, trace::tag(Kind::string_end));
    put(Reg::rdi, 0);
    close();
  }
}

}  // namespace whittle::engine
