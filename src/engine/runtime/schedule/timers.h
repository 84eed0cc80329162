#pragma once

// The timers of a hermetic run go off by the real clock. When one does, the virtual clock moves to when it was due.

#include "engine/runtime/tasks/thread.h"

namespace whittle::engine {

/// A delay of 0 disarms it.
void arm(VirtualTimer& timer, int64_t now, int64_t delay, int64_t interval);
void went_off(VirtualTimer& timer, int64_t times);
/// How long it is on the virtual clock until a timer is next due that the kernel says is still running. Never 0.
int64_t time_left(const VirtualTimer& timer, int64_t now);

/// For any signal that the program receives, in whatever way.
void note_timer_signal(Thread& thread, const siginfo_t& info);
/// A program may learn from `poll` that a timer's descriptor is ready, and never read it.
void note_ready_timers(Thread& thread);

}  // namespace whittle::engine
