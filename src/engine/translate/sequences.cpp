#include "engine/translate/sequences.h"

#include <algorithm>

namespace whittle::engine {
namespace {

using x86::Assembler;
using x86::Mem;
using x86::Reg;
using enum x86::Reg;
using Way = Counter::Way;

/// Calls `add` with each place that one step of the counter changes, and the amount.
template <typename Add>
void for_each_change(const TranslatorOptions& options, const Counter& counter, Add add) {
  add(slot::counter(counter.index), 1);
  if (!options.keeps_running_total) return;
  // Each add to a word waits for the one before it. So unless the trace needs the total in one word, it has several.
  const Mem total = options.calls ? slot::running_total : slot::partial_total(counter.index);
  if (counter.weight.instructions != 0) add(total, counter.weight.instructions);
  if (!options.calls) return;
  if (counter.weight.reads != 0) add(slot::running_reads, counter.weight.reads);
  if (counter.weight.writes != 0) add(slot::running_writes, counter.weight.writes);
}

/// Leaves the flags alone.
void step_through(Assembler& emit, const TranslatorOptions& options, const Counter& counter, Reg reg) {
  for_each_change(options, counter, [&](Mem place, int32_t amount) {
    emit.mov(reg, place);
    emit.lea(reg, {reg, amount});
    emit.mov(place, reg);
  });
}

/// `lea` can subtract less than 2^31 at a time.
void subtract_from_rcx(Assembler& emit, int64_t amount) {
  while (amount != 0) {
    const int64_t part = std::clamp<int64_t>(amount, -INT32_MAX, INT32_MAX);
    emit.lea(rcx, {rcx, static_cast<int32_t>(-part)});
    amount -= part;
  }
}

/// The most bytes that `sequence` emits, at any of the first `alignments` addresses.
template <typename Sequence>
uint32_t measure(Sequence sequence, int alignments = 1) {
  int64_t most = 0;
  for (int alignment = 0; alignment < alignments; ++alignment) {
    std::array<uint8_t, 256> scratch;
    const CacheAddress start = CacheAddress::none + alignment;
    Assembler emit(scratch.data(), start);
    sequence(emit);
    most = std::max(most, emit.here() - start);
  }
  return static_cast<uint32_t>(most);
}

}  // namespace

void emit_counter_step(Assembler& emit, const TranslatorOptions& options, const Counter& counter,
                       bool keep_rcx_spilled) {
  if (counter.way == Way::increment) {
    emit.inc(slot::counter(counter.index));
  } else if (counter.way == Way::add) {
    for_each_change(options, counter, [&](Mem place, int32_t amount) { emit.add(place, amount); });
  } else if (options.cache_sim) {
    // This register is reserved, and holds nothing between the tests of two accesses.
    step_through(emit, options, counter, reserved::address);
  } else if (counter.way == Way::borrow) {
    step_through(emit, options, counter, counter.borrowed);
  } else {
    emit.mov(slot::spill, rcx);
    step_through(emit, options, counter, rcx);
    if (!keep_rcx_spilled) emit.mov(rcx, slot::spill);
  }
}

// The comparison is a subtraction by `lea` and a test by `jrcxz`, because neither changes the flags.
EntryPoint emit_landing(Assembler& emit, const Glue& glue, Address address, EntryPoint::Kind kind) {
  EntryPoint entry{.address = address, .code = emit.here(), .call_code = CacheAddress::none, .kind = kind};
  if (kind == EntryPoint::Kind::return_landing) {
    emit.pop(rcx);
  } else {
    emit.mov(rcx, slot::target);
  }
  // A far address goes in two halves. Swapping the bytes brings the upper one within a displacement's reach.
  const auto low = static_cast<int32_t>(value(address));
  const auto high = static_cast<uint32_t>(value(address - low) >> 32);
  subtract_from_rcx(emit, low);
  emit.note(x86::Field::negated_program_address);
  if (high != 0) {
    emit.bswap(rcx);
    subtract_from_rcx(emit, __builtin_bswap32(high));
  }
  const CacheAddress matched = emit.jrcxz();
  entry.match_jump_end = static_cast<uint16_t>(matched - entry.code);
  emit.jump(x86::always, glue.missed_landing[static_cast<size_t>(kind)]);
  emit.aim_short(matched, emit.here());
  // Here rcx is zero, and the landing's own address is still below the return address.
  if (kind == EntryPoint::Kind::return_landing) emit.mov32(Mem{rsp, -16}, rcx);
  return entry;
}

// With a displacement of zero, the jump for the right target leads to the one for a wrong target.
void disable_landing(const EntryPoint& landing, uint8_t* code) {
  std::atomic_ref(code[landing.match_jump_end - 1]).store(0, std::memory_order_release);
}

void emit_zero_below_stack(Assembler& emit) { emit.mov(Mem{rsp, -8}, 0); }

void emit_return_guess(Assembler& emit, const Glue& glue) {
  emit.movzx16(rcx, Mem{rsp});
  emit.push(landing_table(glue, EntryPoint::Kind::return_landing));
  emit.note(x86::Field::cache_address);
}

// A new assembler writes the GS prefix, which is the longer form.
SequenceSizes::SequenceSizes(const TranslatorOptions& options) {
  constexpr int every_alignment = 16;
  constexpr int32_t large_weight = INT32_MAX;
  constexpr Address highest_near{INT32_MAX};
  for (const Way way : {Way::add, Way::increment, Way::borrow, Way::spill}) {
    const Counter counter{
        .way = way, .borrowed = r12, .weight = {large_weight}};  // As a base, r12 takes the most bytes.
    counter_step[static_cast<size_t>(way)] =
        measure([&](Assembler& emit) { emit_counter_step(emit, options, counter, false); });
  }
  jump = measure([](Assembler& emit) { emit.jump(x86::if_equal, emit.here()); });
  patchable_jump = measure([](Assembler& emit) { emit.patchable_jump(x86::if_equal); }, every_alignment);
  around_call = measure([&](Assembler& emit) {
    emit.push(static_cast<int32_t>(value(highest_near)));
    emit_landing(emit, options.glue, highest_near, EntryPoint::Kind::return_landing);
    emit.mov(rcx, slot::spill);
  });
  checkpoint = patchable_jump + measure([](Assembler& emit) { emit.cmp(Mem{rsp, INT32_MAX}, INT32_MAX); });
  stack_step = measure([](Assembler& emit) {
    emit.push(INT32_MAX);
    emit_zero_below_stack(emit);
  });
  ret = measure([&](Assembler& emit) {
    emit.mov(slot::spill, rcx);
    emit_return_guess(emit, options.glue);
    emit.ret();
  });
}

}  // namespace whittle::engine
