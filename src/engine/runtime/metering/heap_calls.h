#pragma once

// Follows the calls that `--heap` watches. An allocation is counted when the allocator returns, at the instruction that
// called it. One allocator often calls another, as `new` does `malloc`, so only the outermost call counts.

#include "engine/runtime/tasks/thread.h"
#include "engine/translate/translation.h"

namespace whittle::engine {

void enter_heap_function(Thread& thread, const CacheExit& exit);
void leave_allocator(Thread& thread, const CacheExit& exit);
void notice_jump_out_of_allocator(Thread& thread);

/// The thread is about to start the function at its `pc` a second time, for the same call.
void expect_repeated_call(Thread& thread);

}  // namespace whittle::engine
