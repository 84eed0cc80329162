#pragma once

// Where tasks take turns, the kernel never hears of the program's futexes. Their queues are in the shared table.

#include "engine/runtime/syscalls/call.h"

namespace whittle::engine {

long use_futex_in_turn(Call& call);
/// `futex_wait`, `futex_wake`, `futex_requeue` and `futex_waitv`.
long use_newer_futex_call(Call& call);
/// `set_tid_address`.
long note_id_to_clear(Call& call);

}  // namespace whittle::engine
