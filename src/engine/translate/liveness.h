#pragma once

#include "engine/translate/fragment.h"

namespace whittle::engine {

/// A signal handler would see the flags at a fault. But the test before each access to a simulated cache cannot afford
/// to keep those that the program itself has no more use for.
inline bool shows_flags(const Fragment& fragment, const x86::Shape& shape) {
  return shape.may_fault && !fragment.options.cache_sim;
}

/// The flags that matter before an instruction, given those that matter after it.
inline x86::FlagSet live_before(const Fragment& fragment, const x86::Shape& shape, x86::FlagSet live_after) {
  if (shows_flags(fragment, shape)) return x86::all_flags;
  return shape.flags_read | (live_after & ~shape.flags_overwritten);
}

/// Fills in each block's live flags. They count as live wherever the next instruction is unknown or may change.
void find_live_flags(Fragment& fragment);

}  // namespace whittle::engine
