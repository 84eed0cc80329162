#pragma once

#include <string_view>

#include "engine/runtime/tasks/thread.h"

namespace whittle::engine {

/// Records that the instruction just before the thread's `pc` consumed something that may differ on the next run.
void note_varying_input(Thread& thread, InputKind kind, std::string_view what);

}  // namespace whittle::engine
