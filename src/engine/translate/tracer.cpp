#include "engine/translate/tracer.h"

#include <bit>

#include "engine/translate/transfers.h"

namespace whittle::engine {
namespace {

using trace::Kind;
using x86::Flow;
using x86::Mem;
using x86::Reg;

uint32_t add_access_counters(CodeWriter& writer, const x86::Access& access) {
  return access.write ? writer.add_probe({"Dw"_event, "D1mw"_event, "DLmw"_event})
                      : writer.add_probe({"Dr"_event, "D1mr"_event, "DLmr"_event});
}

}  // namespace

// ---- The buffer ----

void Tracer::open(x86::RegSet taken) {
  auto free = static_cast<x86::RegSet>(~(taken | bit(Reg::rsp) | fragment_.options.reserved_registers()));
  cursor_ = static_cast<Reg>(std::countr_zero(free));
  free &= free - 1;
  scratch_ = static_cast<Reg>(std::countr_zero(free));
  emit.mov(slot::trace_spill, cursor_);
  emit.mov(slot::trace_spill_2, scratch_);
  emit.mov(cursor_, slot::trace_cursor);
  emit.mov(scratch_, Mem{cursor_, trace::look_ahead_bytes});
  entries_ = 0;
  writer_.position.flags |= Mark::tracing;
  writer_.position.detail = static_cast<uint16_t>(number(cursor_) << 4 | number(scratch_));
}

void Tracer::close() {
  emit.lea(cursor_, word());
  emit.mov(slot::trace_cursor, cursor_);
  emit.mov(cursor_, slot::trace_spill);
  emit.mov(scratch_, slot::trace_spill_2);
  writer_.position.flags &= ~Mark::tracing;
}

void Tracer::play_now() {
  const CacheAddress record =
      writer_.leave(emit, {.kind = Exit::Kind::trace_due}, fragment_.options.glue.enter_runtime);
  const CacheAddress afterwards = emit.here();
  std::memcpy(writer_.cold.memory_at(record) + offsetof(Exit, site), &afterwards, sizeof afterwards);
  writer_.mark_boundary(true);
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

// ---- Caches ----

void Tracer::lanes(const Instruction& instruction) {
  const x86::Shape& shape = *instruction.shape;
  const x86::Lanes& lanes = shape.lanes;
  writer_.form_address(instruction, shape.accesses[0], scratch_, cursor_);
  if (shape.memory.segment == x86::Segment::fs) emit.mov(cursor_, slot::trace_cursor);
  const bool evex = lanes.mask == x86::Lanes::Mask::mask_register;
  const int32_t indices = word(trace::lane_indices_offset).displacement;
  const int32_t mask = word(trace::lane_mask_offset).displacement;
  if (lanes.index_size != 0) {
    evex ? emit.store_zmm(cursor_, indices, lanes.index_number) : emit.store_ymm(cursor_, indices, lanes.index_number);
  }
  evex ? emit.store_mask(cursor_, mask, lanes.mask_number, lanes.count > 16)
       : emit.store_ymm(cursor_, mask, lanes.mask_number);
  put(scratch_, trace::tag(Kind::lanes, add_access_counters(writer_, shape.accesses[0])));
  const trace::LanesWord description{shape.accesses[0].size, lanes.count, lanes.index_size, shape.memory.scale};
  emit.mov32(word(), std::bit_cast<uint32_t>(description));
  finish_entry(evex ? 1 : 0);
  entries_ += trace::lanes_entries - 2;
}

void Tracer::string_start(const Instruction& instruction) {
  trace::StringTag tag{.element_size = instruction.shape->accesses[0].size};
  uint32_t first_counter = 0;
  for_each_access(*instruction.shape, [&](const x86::Access& access) {
    const uint32_t counter = fragment_.options.cache_sim ? add_access_counters(writer_, access) : 0;
    const bool is_first = tag.first == trace::StringTag::unused;
    if (is_first) first_counter = counter;
    (is_first ? tag.first : tag.second) =
        access.base == Reg::rsi ? trace::StringTag::through_rsi : trace::StringTag::through_rdi;
  });
  put(Reg::rsi, trace::tag(Kind::string_start, first_counter));
  put(Reg::rdi, std::bit_cast<uint32_t>(tag));
}

// ---- Branches and calls ----

void Tracer::branch(const Instruction& instruction) {
  const x86::Shape& shape = *instruction.shape;
  const auto address = static_cast<uint32_t>(fragment_.address(instruction));
  const auto outcome = [&](x86::Condition condition, uint32_t tag) {
    emit.set(condition, word());
    emit.mov32(word(4), address);
    finish_entry(tag);
  };
  if (instruction.flow == Flow::branch) {
    outcome(shape.condition, trace::tag(Kind::branch, writer_.add_probe({"Bc"_event, "Bcm"_event})));
  } else if (instruction.flow == Flow::counting_branch) {
    shape.memory.address32 ? emit.mov32(scratch_, Reg::rcx) : emit.mov(scratch_, Reg::rcx);
    put(scratch_, trace::tag(Kind::counting_branch, writer_.add_probe({"Bc"_event, "Bcm"_event})));
    outcome(x86::if_equal, shape.condition);
  } else if (instruction.flow == Flow::indirect_jump || instruction.flow == Flow::indirect_call) {
    if (shape.operand == Reg::none) {
      writer_.may_fault(Reg::none, 0, [&] { emit.mov(scratch_, writer_.operand(instruction, scratch_)); });
    }
    put(shape.operand == Reg::none ? scratch_ : shape.operand,
        trace::tag(Kind::indirect_branch, writer_.add_probe({"Bi"_event, "Bim"_event})));
    finish_entry(address);
  }
}

void Tracer::stack_event(uint32_t tag, protocol::Work ahead, uint32_t second_tag) {
  const auto put_total = [&](Mem total, int32_t not_yet_counted) {
    emit.mov(scratch_, total);
    if (not_yet_counted != 0) emit.lea(scratch_, {scratch_, not_yet_counted});
    put(scratch_, second_tag);
  };
  put(Reg::rsp, tag);
  put_total(slot::running_total, ahead.instructions);
  if (!fragment_.options.cache_sim) return;
  put_total(slot::running_reads, ahead.reads);
  put_total(slot::running_writes, ahead.writes);
}

void Tracer::function_entered(const Hook& hook) {
  open(0);
  const uint32_t identity = writer_.add_probe({Event::none});
  stack_event(trace::tag(Kind::function_entered, identity), {},
              (hook.roles & protocol::FunctionStart::plt_stub) != 0 ? 1 : 0);
  close();
}

void Tracer::leave_function(const Block& block) {
  const protocol::Work with_this_instruction =
      writer_.position.potential + work_of(fragment_.options, *fragment_.last(block).shape);
  if (loads_stack_pointer(fragment_, block)) stack_event(trace::tag(Kind::stack_loaded), with_this_instruction, 0);
  if (block.flow == Flow::ret) stack_event(trace::tag(Kind::returned), with_this_instruction, 0);
}

// ---- Around each instruction ----

void Tracer::before(const Block& block, size_t index) {
  const TranslatorOptions& options = fragment_.options;
  const Instruction& instruction = fragment_.body(block)[index];
  const Flow flow = instruction.flow;
  const bool is_string = instruction.shape->repeats && (options.cache_sim || options.calls);
  const bool is_predicted = options.branch_sim && (flow == Flow::branch || flow == Flow::counting_branch ||
                                                   flow == Flow::indirect_jump || flow == Flow::indirect_call);
  const bool may_leave_function =
      options.calls && (flow == Flow::ret || (flow == Flow::indirect_jump && loads_stack_pointer(fragment_, block)));
  const bool has_lanes = options.cache_sim && instruction.shape->lanes.count != 0;
  if (!has_lanes && !is_string && !is_predicted && !may_leave_function) return;

  open(instruction.shape->registers_used);
  // Stays open, so that the entries are dropped should the instruction fault.
  if (has_lanes) return lanes(instruction);
  if (is_string) string_start(instruction);
  if (is_predicted) branch(instruction);
  if (may_leave_function) leave_function(block);
  close();
}

void Tracer::after(const Instruction& instruction) {
  const TranslatorOptions& options = fragment_.options;
  if (instruction.shape->repeats && (options.cache_sim || options.calls)) {
    open(instruction.shape->registers_used);
    put(Reg::rsi, trace::tag(Kind::string_end));
    put(Reg::rdi, 0);
  }
  if ((writer_.position.flags & Mark::tracing) == 0) return;
  close();
  if (options.cache_sim) play_now();
}

}  // namespace whittle::engine
