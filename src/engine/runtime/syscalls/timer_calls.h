#pragma once

// Calls of a hermetic run that set or read timers. schedule/timers.h says how those work.

#include "engine/runtime/syscalls/call.h"

namespace whittle::engine {

long set_alarm(Call& call);
long get_interval_timer(Call& call);
long set_interval_timer(Call& call);
long create_posix_timer(Call& call);
long create_timer_descriptor(Call& call);

// For both of the last two kinds.
long get_precise_timer(Call& call);
long set_precise_timer(Call& call);

}  // namespace whittle::engine
