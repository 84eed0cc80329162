#pragma once

// The fixed sequences of instructions that the translator adds. Each is emitted in one place, here, and whoever needs
// to know how long one is measures it.

#include "engine/translate/fragment.h"
#include "x86/assembler.h"

namespace whittle::engine {

constexpr x86::Mem thread_slot(int32_t offset) { return {.displacement = offset, .prefix = x86::BasePrefix::gs}; }

namespace slot {
constexpr x86::Mem spill = thread_slot(SLOT_SPILL);
constexpr x86::Mem spill_2 = thread_slot(SLOT_SPILL_2);
constexpr x86::Mem saved_flags = thread_slot(SLOT_SAVED_FLAGS);
constexpr x86::Mem target = thread_slot(SLOT_TARGET);
constexpr x86::Mem trace_spill = thread_slot(SLOT_TRACE_SPILL);
constexpr x86::Mem trace_spill_2 = thread_slot(SLOT_TRACE_SPILL_2);
constexpr x86::Mem trace_cursor = thread_slot(SLOT_TRACE_CURSOR);
constexpr x86::Mem running_total = thread_slot(SLOT_RUNNING_TOTAL);
constexpr x86::Mem running_reads = thread_slot(SLOT_RUNNING_READS);
constexpr x86::Mem running_writes = thread_slot(SLOT_RUNNING_WRITES);
constexpr x86::Mem tables = thread_slot(SLOT_TABLES);
constexpr x86::Mem program_r11 = thread_slot(SLOT_PROGRAM_R11);
constexpr x86::Mem fs_base = thread_slot(SLOT_FS_BASE);
constexpr x86::Mem fuel = thread_slot(SLOT_FUEL);
constexpr x86::Mem call_site = thread_slot(SLOT_CALL_SITE);
constexpr x86::Mem call_frame = thread_slot(SLOT_CALL_FRAME);
constexpr x86::Mem call_table = thread_slot(SLOT_CALL_TABLE);
constexpr x86::Mem call_table_mask = thread_slot(SLOT_CALL_TABLE_MASK);
constexpr x86::Mem call_guess = thread_slot(SLOT_CALL_GUESS);
constexpr x86::Mem cached_calls = thread_slot(SLOT_CACHED_CALLS);
constexpr x86::Mem call_spill = thread_slot(SLOT_CALL_SPILL);
constexpr x86::Mem repeats = thread_slot(SLOT_REPEATS);
constexpr x86::Mem allocator_exit = thread_slot(SLOT_ALLOCATOR_EXIT);
constexpr x86::Mem patience = thread_slot(SLOT_PATIENCE);
constexpr x86::Mem branch_site = thread_slot(SLOT_BRANCH_SITE);
constexpr x86::Mem exit = thread_slot(SLOT_EXIT);
constexpr x86::Mem partial_total(uint32_t counter) {
  return thread_slot(SLOT_PARTIAL_TOTALS + static_cast<int32_t>(counter % PARTIAL_TOTAL_COUNT * sizeof(int64_t)));
}
constexpr x86::Mem counter(uint32_t index) { return thread_slot(static_cast<int32_t>(index * sizeof(int64_t))); }
}  // namespace slot

/// The table of one kind of landing, indexed by rcx.
inline x86::Mem landing_table(const Glue& glue, EntryPoint::Kind kind) {
  const CacheAddress start = glue.landing_tables + (static_cast<int64_t>(kind) * LANDING_TABLE_BYTES);
  return {.displacement = static_cast<int32_t>(value(start)), .index = x86::Reg::rcx, .scale = sizeof(uint64_t)};
}

/// Adds one to a counter. It also adds the counter's weight to any running totals.
/// A counter that spills rcx leaves it in its slot if `keep_rcx_spilled`, for a branch that is about to spill it
/// anyway.
void emit_counter_step(x86::Assembler& emit, const TranslatorOptions& options, const Counter& counter,
                       bool keep_rcx_spilled);

/// Checks that an indirect branch was meant for `address`. It leaves rcx spilled.
EntryPoint emit_landing(x86::Assembler& emit, const Glue& glue, Address address, EntryPoint::Kind kind);
/// Makes a landing reject every target, in one store that other threads may race with. `code` is its first byte.
void disable_landing(const EntryPoint& landing, uint8_t* code);

void emit_zero_below_stack(x86::Assembler& emit);
/// With rcx spilled and the program's return address on the stack: pushes the guess at its landing, for a `ret`.
void emit_return_guess(x86::Assembler& emit, const Glue& glue);

/// The most bytes that each sequence takes, in a plain run and with addresses that are near.
struct SequenceSizes {
  explicit SequenceSizes(const TranslatorOptions& options);

  std::array<uint32_t, Counter::way_count> counter_step{};
  uint32_t jump = 0;            ///< It also bounds a conditional jump, and a call.
  uint32_t patchable_jump = 0;  ///< The same, padded.
  uint32_t around_call = 0;     ///< The push before a direct call, and the landing after it.
  uint32_t ret = 0;
  uint32_t checkpoint = 0;  ///< One that may change the flags.
  uint32_t stack_step = 0;  ///< What is left of an inlined call or return.
};

}  // namespace whittle::engine
