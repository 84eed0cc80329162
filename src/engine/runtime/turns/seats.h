#pragma once

// How tasks join the table and leave it.

#include "engine/runtime/turns/turns.h"

namespace whittle::engine {

/// For the command's first thread.
void take_first_turn(Thread& thread);
/// The thread has kept the turn through its exec, and its siblings are gone.
void keep_turn_after_exec(Thread& thread);

/// Comes before the clone. A child of `vfork` gets the turn at once, and any other joins the back of the queue.
Seat seat_child(Thread& parent, const Clone& clone);
/// Comes after it, in the parent. `real_id` is its result.
void settle_child(Thread& parent, const Clone& clone, long real_id);

/// Each of these two ends the thread's last turn.
void leave_as_thread(Thread& thread);
void leave_as_process(Thread& thread);
/// For an exec of a program that runs natively.
void leave_for_native_program(Thread& thread);

}  // namespace whittle::engine
