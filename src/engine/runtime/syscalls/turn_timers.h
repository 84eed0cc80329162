#pragma once

// Setting and reading timers, where tasks take turns. turns/due_timers.h sets them off.

#include "engine/runtime/syscalls/call.h"

namespace whittle::engine {

long set_alarm_in_turn(Call& call);
/// `getitimer` and `setitimer`.
long use_interval_timer_in_turn(Call& call);
long create_posix_timer_in_turn(Call& call);
long delete_posix_timer(Call& call);
// These two are for POSIX timers and for timers' descriptors.
long set_precise_timer_in_turn(Call& call);
long get_precise_timer_in_turn(Call& call);

}  // namespace whittle::engine
