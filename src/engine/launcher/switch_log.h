#pragma once

#include "base/files.h"
#include "engine/launcher/shared_arena.h"

namespace whittle::launcher {

/// A line for each switch between tasks, with nothing in it that differs between runs of one schedule:
///
///     2000 ns: task 5000001 at 0x7ffff7e4a0c3 in futex
///
/// Throws MalformedBytes where the arena is damaged.
void write_switch_log(const SharedArena& arena, const TextSink& sink);

}  // namespace whittle::launcher
