#pragma once

// Signal frames, as the kernel would build and read them on the program's stack.

#include "engine/runtime/tasks/thread.h"

namespace whittle::engine {

constexpr int64_t trap_flag = 0x100;
/// For a program that has set that flag itself.
[[noreturn]] void refuse_single_stepping(const Thread& thread);

/// Pushes a frame, and points the thread at the handler. False where the stack has no room.
bool enter_handler(Thread& thread, const Signal& signal, const SignalAction& action);
/// `rt_sigreturn`. False where the frame cannot be read.
bool leave_handler(Thread& thread);

// `sigaltstack`, but for the copying.
AlternateStack describe_alternate_stack(Thread& thread);
long set_alternate_stack(Thread& thread, AlternateStack stack);

}  // namespace whittle::engine
