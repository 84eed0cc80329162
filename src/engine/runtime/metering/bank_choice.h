#pragma once

#include "engine/runtime/tasks/thread.h"

namespace whittle::engine {

/// Points the current thread at the bank for its region and for the state of its process.
void choose_bank(Thread& thread);

/// Has all code translated again, to find its counters through the GS base. The thread must be the only one that runs.
/// It is left without a bank.
void end_near_bank(Thread& thread);

}  // namespace whittle::engine
