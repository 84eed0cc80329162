#pragma once

// For misses of the first-level caches, branches and calls, translated code only appends entries to a buffer of its
// thread's; the runtime plays them through its models in batches, in a tight loop whose branches predict well.

#include <cstdint>

#include "engine/translate/slots.h"

namespace whittle::engine::trace {

struct [[gnu::packed]] Entry {
  uint64_t word;
  /// A miss: its counter << 8, `fetch` for code, and its size - 1. Else its counter << 8, `special` and a Kind.
  uint32_t tag;
};

constexpr uint32_t size_mask = 0x3f;
constexpr uint32_t fetch = 0x40;
constexpr uint32_t special = 0x80;
constexpr uint32_t counter_shift = 8;

constexpr uint32_t access_tag(uint32_t counter, uint64_t size) {
  return counter << counter_shift | static_cast<uint32_t>(size - 1);
}

constexpr unsigned size_in(uint32_t tag) { return (tag & size_mask) + 1; }

/// Strings and lanes go through the first level as they are played, so nothing may run before they have been.
/// The running totals are of instructions and then, where caches are simulated, of reads and of writes.
enum class Kind : uint8_t {
  branch,            ///< word: 1 if taken, with the low half of the branch's address in the upper half.
  counting_branch,   ///< word: rcx. Then an entry as for `branch` with ZF for taken, and the opcode in its tag.
  indirect_branch,   ///< word: the target. Then an entry whose tag is the low half of the branch's address.
  string_start,      ///< word: rsi. Then an entry with rdi and a StringTag.
  string_end,        ///< word: rsi. Then an entry with rdi.
  lanes,             ///< word: the base address. Then a LanesEntry, 64 bytes of indices and 32 of mask.
  function_entered,  ///< word: rsp. Then the running totals, the first with a tag of 1 for a PLT stub.
  returned,          ///< word: rsp at the return. Then the running totals.
  stack_loaded,      ///< word: the new rsp. Then the running totals.
};

constexpr uint32_t tag(Kind kind, uint32_t counter = 0) {
  return counter << counter_shift | special | static_cast<uint32_t>(kind);
}

/// The accesses' counters follow each other, three to each.
struct StringTag {
  enum Use : uint8_t { unused, through_rsi, through_rdi };
  uint8_t element_size;
  Use first;
  Use second;
  uint8_t spare;
};

struct LanesWord {
  uint8_t element_size;
  uint8_t count;
  uint8_t index_size;
  uint8_t scale;
};
constexpr int32_t lane_indices_offset = 2 * sizeof(Entry);
constexpr int32_t lane_mask_offset = lane_indices_offset + 64;
constexpr unsigned lanes_entries = 10;

/// Code that is about to write entries first reads this far ahead, where a guard page marks the buffer's end.
constexpr int32_t look_ahead_bytes = TRACE_LOOK_AHEAD;

}  // namespace whittle::engine::trace
