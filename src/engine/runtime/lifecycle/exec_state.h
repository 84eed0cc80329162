#pragma once

// What one runtime leaves in the arena for the one that its exec starts.

#include "engine/runtime/tasks/space.h"

namespace whittle::engine {

struct ExecFacts {
  int executable = -1;  ///< The new program, open already, with any `#!` lines followed.
  /// The space that the exec ends; none where another process goes on in it.
  uint32_t ended_space = protocol::no_number;
  SignalSet ignored_signals = 0;
};

/// Saves all of it before the exec, or restores it afterwards.
inline void carry_over_exec(ExecArchive& archive, ExecFacts& facts, Thread& thread) {
  const LockedSpace space;
  archive.carry(facts);
  carry_parts_over(*space, archive);
  carry_parts_over(thread.process(), archive);
  carry_parts_over(thread, archive);
}

}  // namespace whittle::engine
