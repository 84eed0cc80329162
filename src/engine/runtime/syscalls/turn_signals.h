#pragma once

#include "engine/runtime/syscalls/call.h"

namespace whittle::engine {

/// `kill` and its kin, where tasks take turns. The kernel carries the signal, and the table learns who is to look for
/// it. It also follows SIGKILL, SIGSTOP and SIGCONT, which no thread can hold back.
long send_signal_in_turn(Call& call);

}  // namespace whittle::engine
