#pragma once

#include "engine/translate/unit.h"

namespace whittle::engine {

/// The flags that matter before an instruction, given those that matter after it.
/// One that may fault needs them all, since a signal handler would see them.
inline x86::FlagSet live_before(const x86::Shape& shape, x86::FlagSet live_after) {
  if (shape.may_fault) return x86::all_flags;
  return shape.flags_read | (live_after & ~shape.flags_overwritten);
}

/// Fills in each block's live flags. They count as live wherever the next instruction is unknown or may change.
void find_live_flags(Unit& unit);

}  // namespace whittle::engine
