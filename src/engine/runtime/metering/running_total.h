#pragma once

// Keeps it cheap to ask how many instructions a thread has executed. An address space starts by recounting, and changes
// to a running total for good once one of its threads has asked often enough, as counting/recount_debt.h decides.

#include "engine/runtime/tasks/thread.h"

namespace whittle::engine {

/// It may clear the code cache, so no lock may be held.
void start_running_total_if_due(Thread& thread);

using ThreadChoice = bool (*)(const Thread& other, int id);
using WorkVisitor = void (*)(Thread& other, int64_t executed);

/// Calls `visit`, under the space lock, with each other thread of the address space that is wanted for `id` and the
/// instructions that it has executed. For a thread that is running, the number may be off by a few blocks.
void visit_work_of_others(Thread& thread, ThreadChoice is_wanted, int id, WorkVisitor visit);

}  // namespace whittle::engine
