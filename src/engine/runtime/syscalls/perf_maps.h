#pragma once

// Under `--script-functions`, a process that opens its /tmp/perf-PID.map for writing gets a file in memory, and the
// runtime reads each line as it is written. So a name is known before its code runs, runs that have the same virtual
// PID share no file, and nothing is left in /tmp.

#include "engine/runtime/syscalls/call.h"

namespace whittle::engine {

/// The result of a call that opens a perf map, or the log that V8 writes beside one. Nothing for any other file.
std::optional<long> open_perf_map(Call& call);

/// Takes in the names, if the call has written `result` bytes to a perf map.
void follow_perf_map(Call& call, long result);

}  // namespace whittle::engine
