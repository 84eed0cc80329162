#pragma once

// When nobody can run, the clock skips to the next deadline. But while a task waits for the world outside, the time
// passes for real, since skipping would end every network timeout at once. If nothing comes, the run still repeats.

#include "engine/runtime/turns/locked_turns.h"

namespace whittle::engine {

/// For the holder. It skips, or sleeps a little and then has all who wait for the kernel look again.
void pass_idle_time(Thread& thread, turns::Standstill standstill);
/// Some task is about to run the program. The lock must be held.
void end_standstill();

}  // namespace whittle::engine
