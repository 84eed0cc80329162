#pragma once

#include "engine/runtime/tasks/thread.h"

namespace whittle::engine {

/// Stops the process's other threads and brings all counts up to date, so that the process may vanish at any moment.
void settle_process(Thread& thread);

[[noreturn]] void exit_thread(Thread& thread, long status);
[[noreturn]] void exit_process(Thread& thread, long status);
[[noreturn]] void die_of_signal(Thread& thread, int signal);

}  // namespace whittle::engine
