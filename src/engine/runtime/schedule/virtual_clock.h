#pragma once

// One clock for a whole hermetic run. An instruction moves it on by a nanosecond, and a wait that runs out by its
// length.

#include <sys/resource.h>

#include "engine/runtime/system/nanoseconds.h"
#include "engine/runtime/tasks/thread.h"

namespace whittle::engine {

/// When every hermetic run begins: 2035-01-01 UTC, so that no real file is from the future.
constexpr int64_t virtual_epoch = 2'051'222'400 * nanoseconds_per_second;

/// Nanoseconds since the run began. It is never the same twice. A read may clear the code cache, so no lock may be
/// held.
int64_t read_virtual_time(Thread& thread);
/// What the program reads from one of the kernel's clocks.
int64_t read_virtual_clock(Thread& thread, int clock);
/// With all that the process's other threads have executed, if they share the reader's memory.
int64_t cpu_time_of_process(Thread& reader, int id);
/// What a clock that is not one of CPU time reads when the run begins.
int64_t clock_origin(int clock);

/// Brings the clock up to date with all that the thread has executed. Returns how far that has moved it.
int64_t charge_virtual_time(Thread& thread);
/// For a thread whose code ticks. The clock then ignores its instructions, and moves only by this.
void spend_virtual_time(Thread& thread, int64_t nanoseconds);
void advance_virtual_time_to(int64_t nanoseconds);

/// Usage with nothing in it but time.
inline rusage virtual_usage(int64_t nanoseconds) { return {.ru_utime = to_timeval(nanoseconds)}; }

}  // namespace whittle::engine
