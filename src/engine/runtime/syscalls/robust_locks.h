#pragma once

// When a thread ends, the kernel goes through its list of robust locks and marks those that hold the thread's real ID.
// In a hermetic run they hold a virtual one, so the runtime puts the real one there just before. Where tasks take
// turns, it releases the locks itself.

#include "engine/runtime/syscalls/call.h"

namespace whittle::engine {

/// For the current thread, which must not run the program again.
void give_robust_locks_real_id(const Thread& thread);

template <Handler exit>
long exit_with_locks(Call& call) {
  if (!settings().takes_turns()) give_robust_locks_real_id(call.thread);
  return exit(call);
}

}  // namespace whittle::engine
