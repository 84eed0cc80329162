#pragma once

// Calls that close, duplicate or control descriptors. They keep the runtime's table in step with the kernel's.

#include "engine/runtime/syscalls/call.h"

namespace whittle::engine {

/// The real ID of the task that a process's descriptor stands for; 0 where it is none.
int task_behind(const Thread& thread, int descriptor);

long close_descriptor(Call& call);
long close_descriptors(Call& call);
long duplicate(Call& call);
long duplicate_onto(Call& call);
long control_descriptor(Call& call);
long control_device(Call& call);
long unshare_parts(Call& call);
long compare_tasks(Call& call);
long copy_descriptor_of_process(Call& call);

}  // namespace whittle::engine
