#pragma once

// Calls of a hermetic run that set timers. schedule/timers.h says how those work.

#include "engine/runtime/syscalls/call.h"

namespace whittle::engine {

long set_alarm(Call& call);
long set_interval_timer(Call& call);
long create_posix_timer(Call& call);
long set_posix_timer(Call& call);
long create_timer_descriptor(Call& call);
long set_timer_descriptor(Call& call);

}  // namespace whittle::engine
