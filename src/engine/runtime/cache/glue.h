#pragma once

// The routines and labels of glue.S: the ways between translated code and the runtime's C++.

#include <cstdint>

#include "engine/runtime/system/routines.h"
#include "engine/translate/translation.h"

namespace whittle::engine {

struct Thread;

extern "C" {

// Where an indirect branch goes after a wrong or missing guess of its landing.
void whittle_return_to_empty_slot();
void whittle_missed_return();
void whittle_missed_jump();
void whittle_missed_call();

// Where an access goes that translated code cannot tell for a hit. counting/first_level_miss.S has these three.
void whittle_missed_first_level();
void whittle_missed_usual_data();
void whittle_missed_usual_code();

/// Saves the program's registers, calls `whittle_dispatch` on the thread's own stack, and resumes where that says.
void whittle_enter();
void whittle_stack_switched();
void whittle_code_changed();
/// Between these two the program's registers are being restored. A signal there sends the thread back to the first.
void whittle_resume_begin();
void whittle_resume_end();

/// Starts the current thread's part of the program, at its `pc`.
[[noreturn]] void whittle_run_program();
/// The child calls `prepare` on its own stack, and then runs the program.
long whittle_clone(uint64_t flags, Thread* child, Address parent_tid, Address child_tid, uint64_t tls,
                   void (*prepare)(Thread& child));

// The assembly calls these three, which dispatch.cpp defines. Each returns where in the cache to go.
CacheAddress whittle_dispatch(Thread& thread);
/// The thread was about to resume when its attention was wanted again.
CacheAddress whittle_dispatch_again(Thread& thread);
/// The thread has not yet run any of the program.
CacheAddress whittle_dispatch_first(Thread& thread);
}

}  // namespace whittle::engine
