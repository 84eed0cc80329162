#pragma once

// The routines and labels of glue.S: the ways between translated code and the runtime's C++.
//
// Translated code reaches only the low 2 GB, and the runtime's executable is far from there. So the routines that it
// branches to are copied to the start of the code cache, and are called near.

#include <cstdint>

#include "engine/runtime/system/routines.h"
#include "engine/runtime/system/thread_slots.h"
#include "engine/translate/translation.h"

namespace whittle::engine {

struct CallEvent;
struct Thread;

/// How the copy of the near routines finds all else.
struct NearWords {
  Address enter;
  Address restore_and_enter;
  Address access_first_level;
  CacheAddress landing_tables;
  CacheAddress index_heads;
  CacheAddress index_pool;
  Address follow_call_event;
};

/// Why the current thread has entered the runtime.
inline CacheExit current_exit() {
  // Only the low half of the slot is ever stored.
  const auto exit = static_cast<uint32_t>(Slot<SLOT_EXIT>::get());
  switch (exit) {
    case ENTRY_KIND_RETURN:
      return {.arrival = Arrival::by_return};
    case ENTRY_KIND_JUMP:
      return {.arrival = Arrival::by_indirect_jump};
    case ENTRY_KIND_CALL:
      return {.arrival = Arrival::by_indirect_call};
    case EXIT_STACK_SWITCHED:
      return {.kind = CacheExit::Kind::stack_switched};
    case EXIT_INTERRUPTED:
      return {.kind = CacheExit::Kind::interrupted};
    default:
      if ((exit & UnforeseenEdge::exit_flag) != 0) {
        return {.kind = CacheExit::Kind::unforeseen, .origin = CacheAddress{exit - UnforeseenEdge::exit_flag}};
      }
      return *reinterpret_cast<const CacheExit*>(uint64_t{exit});
  }
}

extern "C" {

// ---- Near ----

// The linker's bounds of what is copied.
void whittle_near_begin() asm("__start_whittle_near");
void whittle_near_end() asm("__stop_whittle_near");
void whittle_near_words();

// Where an indirect branch goes after a wrong or missing guess of its landing.
void whittle_return_to_empty_slot();
void whittle_missed_return();
void whittle_missed_jump();
void whittle_missed_call();

// Where an access goes that translated code cannot tell for a hit. counting/first_level_miss.S has these three.
void whittle_missed_first_level();
void whittle_missed_usual_data();
void whittle_missed_usual_code();

// Where translated code goes with a CallEvent. It is in counting/call_event.S.
void whittle_call_event();

// These three lead to `whittle_enter`.
void whittle_leave_cache();
void whittle_stack_switched();
void whittle_code_changed();

// ---- In the executable ----

/// What the near routines call for an unusual miss. It is still on the program's side, and is all between the bounds.
void whittle_access_first_level(models::CacheTables& tables, Address address, uint32_t tag);
void whittle_stepped_begin() asm("__start_whittle_stepped");
void whittle_stepped_end() asm("__stop_whittle_stepped");

/// What `whittle_call_event` leads to. It saves registers around the second, which returns where in the cache to go.
void whittle_save_and_follow();
CacheAddress whittle_follow_call_event(Thread& thread, const CallEvent& event, Address stack_pointer);
/// On the way back from there, the first faults if the thread's attention is wanted. The second is just after it.
void whittle_ask_for_steps();
void whittle_after_asking_for_steps();

/// Saves the program's registers, calls `whittle_dispatch` on the thread's own stack, and resumes where that says.
void whittle_enter();
/// The same, once it has given back rax, rcx and the flags, which added code had borrowed.
void whittle_restore_and_enter();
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
