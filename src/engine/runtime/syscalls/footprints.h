#pragma once

// The kernel must never meet a guard on generated code (cache/code_guards.h). It would fail the program's call with
// EFAULT, or change the code unseen. So a call that is not listed here is taken to touch all memory.

#include "engine/runtime/memory/footprint.h"
#include "engine/runtime/syscalls/call.h"

namespace whittle::engine {

Footprint footprint_of(const Call& call);

/// Ends or holds back guarding, if the call lets the kernel or another process write to memory after it has returned.
void forestall_later_writes(Call& call);

/// Whether the call may have failed because guards have split the program's mappings, of which there is a limit.
bool may_lack_mappings(const Call& call, long result);

}  // namespace whittle::engine
