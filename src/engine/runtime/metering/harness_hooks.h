#pragma once

// Takes a thread to its harness's driver, and acts on what that says. engine/harnesses/harness.h has the design.

#include "engine/runtime/tasks/thread.h"

namespace whittle::engine {

/// The thread is at the first instruction of a function that the harness's description names.
void enter_harness_hook(Thread& thread, uint8_t hook);

/// The thread has come to its `pc` by a return or an indirect jump.
void notice_awaited_returns(Thread& thread);

/// For a thread whose `pc` has no code. Returns whether that was one of the driver's detours, and leads on.
bool take_detour(Thread& thread);

}  // namespace whittle::engine
