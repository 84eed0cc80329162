#pragma once

// For misses of the first-level caches, branches and calls, translated code only appends entries to a buffer of its
// thread's. They are played through the models in batches, in a tight loop whose branches predict well.

#include <cstdint>

namespace whittle::trace {

struct [[gnu::packed]] Entry {
  uint64_t word;
  /// Holds a counter's number above `counter_shift`. For a miss, whose word is its address, the low byte has the size
  /// less one, and `fetch` for code. For anything else it has `special` and a Kind.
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
constexpr uint32_t counter_in(uint32_t tag) { return tag >> counter_shift; }

/// Strings and lanes go through the first level only as they are played, so the buffer is played straight after them.
/// The running totals are one entry for instructions and, where caches are simulated, one each for reads and writes.
enum class Kind : uint8_t {
  branch,            ///< word: 1 if taken, with the low half of the branch's address in the upper half.
  counting_branch,   ///< word: rcx. Then an entry as for `branch` with ZF for taken, and the opcode in its tag.
  indirect_branch,   ///< word: the target. Then an entry whose tag is the low half of the branch's address.
  string_start,      ///< word: rsi. Then an entry with rdi and a StringTag.
  string_end,        ///< word: rsi. Then an entry with rdi.
  lanes,             ///< word: the base address. Then an entry with a LanesWord, 64 bytes of indices and 32 of mask.
  function_entered,  ///< Its "counter" is the function. word: rsp. Then the running totals, the first with the call's
                     ///< site for a tag.
  stub_entered,      ///< The same, for a PLT stub.
  returned,          ///< word: rsp at the return. Then the running totals.
  stack_loaded,      ///< word: the new rsp. Then the running totals.
  changer_entered,   ///< As `function_entered`, for one of Go's that goes on to another stack.
  changer_left,      ///< As `stack_loaded`, where such a function is back on its own and about to leave.
};

constexpr uint32_t tag(Kind kind, uint32_t counter = 0) {
  return counter << counter_shift | special | static_cast<uint32_t>(kind);
}

/// An access of a string or of lanes has three counters: references, first-level misses and last-level misses.
constexpr uint32_t counters_per_access = 3;

/// The accesses that a string instruction makes in each iteration. Their counters follow each other.
struct StringTag {
  enum Use : uint8_t { unused, through_rsi, through_rdi };
  uint8_t element_size;
  Use first;
  Use second;
  bool has_short_addresses;  ///< It uses only the low halves of its registers, and may clear the others.
};

struct LanesWord {
  uint8_t element_size;
  uint8_t count;
  uint8_t index_size;  ///< 0 where the lanes are adjacent in memory.
  uint8_t scale;
};
constexpr int32_t lane_indices_offset = 2 * sizeof(Entry);
constexpr int32_t lane_mask_offset = lane_indices_offset + 64;
constexpr unsigned lanes_entries = 10;

/// Code that is about to write entries first reads this far ahead. At the buffer's end that read hits a guard page, and
/// the fault's handler plays the buffer. So the common case needs no comparison, and leaves the flags alone.
constexpr int32_t look_ahead_bytes = 4096;

}  // namespace whittle::trace
