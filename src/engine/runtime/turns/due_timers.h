#pragma once

// Under turns the kernel's timers lie idle, and the runtime keeps when each is due. At that moment one of the process's
// threads gets the turn, sets the kernel's timer to its shortest time and waits for it. So the signal or the readiness
// is the kernel's own.

#include "engine/runtime/tasks/thread.h"

namespace whittle::engine {

/// What the timer's deadline is measured by: the run's time, or the CPU time of a task.
int64_t time_on_clock_of(const VirtualTimer& timer);

/// A descriptor's timer, wherever that is kept.
VirtualTimer& timer_behind(OpenFile& file);
/// For a thread that is about to start a process. Either may set the timers that they will share, or close them, so
/// those move to the arena. Returns when the first is due.
int64_t share_descriptor_timers(Thread& parent);

/// Also tells the table when the process's next timer is due, so it follows every change to one.
/// `is_parked` where the thread's signals are held back already.
void set_off_due_timers(Thread& thread, bool is_parked);

}  // namespace whittle::engine
