#pragma once

#include <sys/types.h>

namespace whittle::stopwatch {

/// The core that this thread is on. It is one that we may use, and the kernel prefers to put us on an idle one.
int current_core();

/// Confines this thread, and the children that it starts, to `core`. Returns false, with errno set, on failure.
bool pin_to_core(int core);

/// Whether the thread may run anywhere but on `core`. One that has ended still tells, until it is reaped.
bool may_leave_core(pid_t thread, int core);

}  // namespace whittle::stopwatch
