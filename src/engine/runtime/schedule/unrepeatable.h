#pragma once

#include <string_view>

#include "engine/runtime/tasks/thread.h"

namespace whittle::engine {

/// For a run that takes turns: says that the thread's process did `what`, such as "read from a terminal", and where.
/// Only the run's first such reason is kept.
void note_unrepeatable(const Thread& thread, std::string_view what);

/// The same, for a signal that the thread has taken, unless one of the run's own tasks or timers sent it.
void note_if_from_outside(const Thread& thread, const siginfo_t& info);

}  // namespace whittle::engine
