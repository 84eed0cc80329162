#pragma once

#include "engine/translate/fragment.h"

namespace whittle::engine {

/// True if the flags count as live before an instruction only because it may fault, and its handler would see them.
/// Under `--cache-sim` they do not: keeping dead flags around the test of every access would cost too much.
inline bool shows_flags(const Fragment& fragment, const x86::Shape& shape) {
  return shape.may_fault && !fragment.options.cache_sim && !fragment.request.are_faults_fatal;
}

/// True if added code may change the flags just before this instruction, whatever comes after it.
inline bool replaces_flags(const x86::Shape& shape) {
  return shape.flags_overwritten == x86::all_flags && shape.flags_read == 0;
}

/// The flags that matter before an instruction, given those that matter after it.
inline x86::FlagSet live_before(const Fragment& fragment, const x86::Shape& shape, x86::FlagSet live_after) {
  if (shows_flags(fragment, shape)) return x86::all_flags;
  return shape.flags_read | (live_after & ~shape.flags_overwritten);
}

/// Fills in each block's live flags. They count as live wherever the next instruction is unknown or may change.
void find_live_flags(Fragment& fragment);

}  // namespace whittle::engine
