#pragma once

#include "engine/runtime/thread.h"
#include "engine/translate/translation.h"

namespace whittle::engine {

/// Leaves the runtime for the program, at the thread's `pc`.
[[noreturn]] void run_program(Thread& thread);

/// The exit of a thread that a signal stopped, at `ThreadSignals::interrupted_at`.
extern const Exit interrupted_exit;

}  // namespace whittle::engine
