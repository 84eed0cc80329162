#pragma once

// In Go, regions and call paths belong to goroutines, which change threads and whose stacks move. A goroutine can stop
// running in only three ways, and at each the thread sets its open calls aside:
//
//   it parks, yields or ends         mcall           the scheduler    gogo jumps into it, on any thread
//   its stack is too small           morestack       newstack         gogo again, on a stack that has moved
//   a signal comes                   sigtramp        the handler      sigreturn, perhaps into a call of asyncPreempt
//
// What the thread does in between is in no goroutine's regions, and its call paths start at the root. So is the call of
// asyncPreempt. What a goroutine calls on the system stack, by `systemstack` or cgo, is its own.
//
// Go's compiler keeps the running goroutine's `g` in r14, and a `g` starts with the bounds of its stack. No other
// layout is relied on. A call is known by its depth below the stack's top, which a move does not change.

#include "engine/runtime/tasks/thread.h"
#include "engine/translate/translation.h"

namespace whittle::engine {

/// The thread is at the first instruction of a function of `protocol::go_runtime` that stops it.
void enter_go_function(Thread& thread, protocol::GoRole role);
/// It has just left one that resumes or preempts a goroutine.
void leave_go_function(Thread& thread, protocol::GoRole role);

/// These two return false, and do nothing, unless the handler is Go's. The first needs the interrupted `pc`, and the
/// second the one at which the thread goes on.
bool enter_go_handler(Thread& thread, Address handler, Address signal_frame);
bool leave_go_handler(Thread& thread, Address signal_frame, bool was_at_function_start);

/// How far the stack pointer is below the top of the running goroutine's stack; 0 if it is on any other stack.
uint64_t depth_in_goroutine(const Thread& thread);

}  // namespace whittle::engine
