#pragma once

// Calls about signals. The runtime keeps the program's actions, mask and alternate stack itself.

#include "engine/runtime/syscalls/call.h"

namespace whittle::engine {

long change_action(Call& call);
long change_mask(Call& call);
long list_pending_signals(Call& call);
long change_alternate_stack(Call& call);
long return_from_handler(Call& call);
long create_signal_queue(Call& call);

// Only for a hermetic run.
long wait_for_signal(Call& call);

}  // namespace whittle::engine
