#pragma once

// The routines and labels of glue.S.

#include <atomic>
#include <csignal>
#include <cstddef>
#include <cstdint>

#include "engine/translate/translation.h"

namespace whittle::engine {

struct Thread;

extern "C" {

// Where a wrong or missing guess of an indirect branch's landing goes.
void whittle_lookup_begin();
void whittle_return_to_empty_slot();
void whittle_missed_return();
void whittle_missed_jump();
void whittle_missed_call();
/// Where an access goes that translated code cannot tell for a hit.
void whittle_missed_first_level();
void whittle_missed_usual_data();
void whittle_missed_usual_code();
void whittle_lookup_end();
void whittle_access_first_level(Tables& tables, Address address, uint32_t tag);

/// Saves the program's registers, calls `whittle_dispatch` on the thread's own stack, and resumes where that says.
void whittle_enter();
void whittle_stack_switched();
void whittle_code_changed();
[[noreturn]] void whittle_resume(CacheAddress code);
void whittle_resume_begin();
void whittle_resume_end();

CacheAddress whittle_dispatch(Thread& thread);
/// The thread was about to resume when it was wanted again.
CacheAddress whittle_dispatch_again(Thread& thread);
[[noreturn]] void whittle_thread_started(Thread& thread);

/// Makes a system call unless the thread's attention is wanted. A signal that arrives after the test, or that makes the
/// kernel rewind the call, finds the thread between these labels and turns it away.
long whittle_guarded_call(long number, const uint64_t* arguments);
void whittle_guard_begin();
void whittle_guard_last();
void whittle_call_not_started();

/// Returns how many bytes it copied before a fault.
size_t whittle_checked_copy(void* to, const void* from, size_t size);
void whittle_checked_copy_access();
void whittle_checked_copy_end();

/// The child runs `whittle_thread_started`.
long whittle_clone(uint64_t flags, Thread* child, uint64_t parent_tid, uint64_t child_tid, uint64_t tls);
/// Sets `gone` and makes the call without touching the stack again, so that another thread may take it.
[[noreturn]] void whittle_exit_thread(long status, long number, std::atomic<uint32_t>* gone);
void whittle_signal_handler();
void whittle_on_signal(int signal, siginfo_t* info, void* context);
void whittle_return_from_signal();

/// The linker's bounds of the C++ that translated code calls.
void whittle_stepped_begin() asm("__start_whittle_stepped");
void whittle_stepped_end() asm("__stop_whittle_stepped");
}

inline Address label(void (*routine)()) { return reinterpret_cast<Address>(routine); }

}  // namespace whittle::engine
