#pragma once

#include "engine/runtime/tasks/thread.h"

namespace whittle::engine {

/// Counts and makes the call of a `syscall` instruction.
void serve_system_call(Thread& thread, const CacheExit& exit);

/// Makes a call as the program would see it made, without counting it. May give CALL_NOT_STARTED.
long perform_system_call(Thread& thread, long number, const CallArguments& arguments);

}  // namespace whittle::engine
