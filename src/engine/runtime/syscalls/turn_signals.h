#pragma once

#include "engine/runtime/syscalls/call.h"

namespace whittle::engine {

/// `kill` and its kin, where tasks take turns. The kernel carries the signal, and the table learns who is to look for
/// it. It also follows SIGKILL, SIGSTOP and SIGCONT, which no thread can hold back.
long send_signal_in_turn(Call& call);

// Each of these can ask the kernel to send a signal later, of its own accord.
long control_in_turn(Call& call);
long control_device_in_turn(Call& call);
long ask_for_notice_in_turn(Call& call);
long set_option_in_turn(Call& call);

}  // namespace whittle::engine
