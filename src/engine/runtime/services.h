#pragma once

#include "engine/runtime/tasks/thread.h"
#include "engine/translate/translation.h"

namespace whittle::engine {

/// Does the work of an instruction that the host must not run for the program.
void serve(Thread& thread, const CacheExit& exit);

/// True if the thread had called into the kernel's old page of fixed entry points, and has now returned.
bool emulate_vsyscall(Thread& thread);

}  // namespace whittle::engine
