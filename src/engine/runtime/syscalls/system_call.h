#pragma once

#include "engine/runtime/tasks/thread.h"

namespace whittle::engine {

/// Counts and makes the call of the `syscall` instruction that has its mark at `origin`.
void serve_system_call(Thread& thread, CacheAddress origin);

/// Makes a call as the program would see it made, without counting it. May give CALL_NOT_STARTED.
long perform_system_call(Thread& thread, long number, const CallArguments& arguments);

}  // namespace whittle::engine
