#pragma once

// Calls of a hermetic run that read the clock, or wait in ways that depend on their flags.

#include "engine/runtime/syscalls/call.h"

namespace whittle::engine {

long get_clock_time(Call& call);
long get_clock_resolution(Call& call);
long get_time_of_day(Call& call);
long get_seconds(Call& call);
long get_usage(Call& call);
long get_ticks(Call& call);
long sleep_on_clock(Call& call);
long use_futex(Call& call);

}  // namespace whittle::engine
