#pragma once

// The region of a function lasts until the call returns or is unwound. A return is seen exactly, because its address
// gets no landing in the code cache. Unwinding can only be inferred, from a stack pointer that has moved above the
// call, and a switch to another coroutine's stack may look the same. So the rules are these:
//
// - On the stack that the thread began with, any move above the call is taken for unwinding.
// - On a coroutine's stack, only a load of the stack pointer is, which stays within the same mapping, and which does
//   not come while the coroutine is known to be suspended.
// - A call below an open one is recursion, unless it is far below and on a coroutine's stack.
// - Where a guess turns out wrong, the profile is incomplete.
//
// A goroutine's calls need no guesses; see goroutines.h.

#include "engine/runtime/tasks/thread.h"
#include "engine/translate/translation.h"

namespace whittle::engine {

/// The thread is at the first instruction of a function that `--region` names.
void enter_function_region(Thread& thread, const Hook& hook);

/// How the thread has just come to where it is.
enum class Transfer : uint8_t { ordinary_return, stack_switch, other };

/// Closes the regions of functions that have returned or been unwound.
void close_finished_regions(Thread& thread, Transfer transfer);

}  // namespace whittle::engine
