#pragma once

// The routines and labels of routines.S.

#include <atomic>
#include <cstddef>
#include <cstdint>

#include "base/address.h"

namespace whittle::engine {

extern "C" {

/// Makes a system call unless the thread's attention is wanted. A signal that arrives after that test, or that makes
/// the kernel rewind the call, finds the thread between the two guard labels, and sends it to the third.
long whittle_guarded_call(long number, const uint64_t* arguments);
void whittle_guard_begin();
void whittle_guard_last();
void whittle_call_not_started();

/// Returns how many bytes it copied. After a fault at the first label, the signal's handler goes on at the second.
size_t whittle_checked_copy(void* to, const void* from, size_t size);
void whittle_checked_copy_access();
void whittle_checked_copy_end();

/// Sets `gone` and makes the call without touching the stack again, so that another thread may take that stack.
[[noreturn]] void whittle_exit_thread(long status, long number, std::atomic<uint32_t>* gone);
}

inline Address label(void (*routine)()) { return Address{reinterpret_cast<uint64_t>(routine)}; }

}  // namespace whittle::engine
