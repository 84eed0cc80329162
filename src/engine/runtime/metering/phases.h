#pragma once

// A phase is what a process counts between two dumps or zeroings. Its banks wait for the launcher to learn its fate,
// but call paths have no banks. So each kept phase ends with a copy of their costs, and a discarded one goes back to
// that.

#include "engine/runtime/tasks/stopping.h"

namespace whittle::engine {

/// Makes what the process has counted in this phase a case.
void keep_phase(Thread& thread, const std::string& name, int64_t iterations = 1);
void discard_phase(Thread& thread);

/// For a new process with a phase of its own. All that it counts is part of the benchmark that started it, if one did.
void join_parents_case(Thread& thread);

}  // namespace whittle::engine
