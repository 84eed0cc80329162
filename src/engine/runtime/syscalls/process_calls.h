#pragma once

// Calls that start, end or control tasks. lifecycle/ does most of the work.

#include "engine/runtime/syscalls/call.h"

namespace whittle::engine {

long call_clone(Call& call);
long call_fork(Call& call);
long call_vfork(Call& call);
long call_execve(Call& call);
long call_execveat(Call& call);
long call_exit(Call& call);
long call_exit_group(Call& call);
long set_architecture_state(Call& call);
long trace_task(Call& call);
long control_process(Call& call);
long restrict_files(Call& call);

[[noreturn]] void refuse_gs(Thread& thread);

}  // namespace whittle::engine
