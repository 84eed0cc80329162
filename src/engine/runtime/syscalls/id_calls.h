#pragma once

// Calls of a hermetic run that have IDs in more places than their descriptions can name.

#include "engine/runtime/syscalls/call.h"

namespace whittle::engine {

long get_process_id(Call& call);
long get_thread_id(Call& call);
long get_group_id(Call& call);
long get_session_id(Call& call);
long wait_for_child(Call& call);
long wait_for_id(Call& call);
long use_priority(Call& call);
long use_io_priority(Call& call);
long use_capabilities(Call& call);
long get_socket_option(Call& call);
long control_shared_memory(Call& call);
long control_message_queue(Call& call);
long control_semaphores(Call& call);

// For the handlers of `fcntl` and `ioctl`.
long control_ids_of_descriptor(Call& call);
long control_ids_of_device(Call& call);

}  // namespace whittle::engine
