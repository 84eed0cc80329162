#pragma once

// Translated code always counts. What a count belongs to, or whether it is kept, depends on the bank that the thread's
// GS base points at; so regions need no second translation and cost nothing between their boundaries.
//
// A GS prefix is not free, though. So while only one thread runs, its bank is also mapped near the code cache, where an
// instruction can name it directly, and a change of bank changes that mapping. A second thread, or many changes, end
// this for good: all code is translated again, with the prefix.

#include <span>

#include "engine/runtime/thread.h"

namespace whittle::engine {

// These need the space lock.

/// Numbers new counters in every bank; returns the first.
uint32_t add_counters(std::span<const protocol::CounterMeaning> meanings);
uint32_t counter_count();
void return_banks(Thread& thread);
/// After a fork the banks are the parent's. Leaves the thread with slots, but no counters.
void abandon_banks(Thread& thread);

/// Gives a new thread its slots.
void start_slots(Thread& thread);
/// Points the current thread at the bank for its region and for the state of its process.
void choose_bank(Thread& thread);

void start_near_bank();
/// True where it is too small by now, or changes too often.
bool has_outgrown_near_bank();
/// The thread must be the only one that runs, and may not go back to code that was translated before.
void end_near_bank(Thread& thread);
/// For a child of `vfork` to use, until the thread next chooses its bank.
void vacate_near_bank(Thread& thread);

Event event_of(uint32_t counter);
/// Steps a counter on the runtime's side.
void count(Thread& thread, uint32_t counter, int64_t steps);

/// All that the thread has executed, counted or not. Takes time in proportion to the code translated.
int64_t instructions_executed(Thread& thread);

}  // namespace whittle::engine
