#pragma once

// A thread's part in the second tier. Its alarms pace the work: the last few before each round start bursts in which
// its indirect branches are sampled, and then it reads its own counters and has what is hot translated again.

#include "engine/runtime/tasks/thread.h"

namespace whittle::engine {

/// For a thread that may still be in its block. Returns whether it must leave that, and call `promote_hot_code`.
bool answer_alarm(Thread& thread);

void promote_hot_code(Thread& thread);

}  // namespace whittle::engine
