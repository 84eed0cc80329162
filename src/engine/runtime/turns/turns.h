#pragma once

// One task of the whole run has the turn, and only that one runs the program. docs/internals/turns.md explains it all.
//
// The others are *parked*: asleep in the runtime, with the kernel holding back their signals. So a signal reaches a
// thread only when its turn begins, or in a call of its own.

#include "engine/runtime/turns/locked_turns.h"

namespace whittle::engine {

/// The lock, for a thread that must also have the turn. One that has lost it first waits for the next.
class HeldTurn : public LockedTurns {
 public:
  explicit HeldTurn(Thread& thread);
};

/// Has the kernel hold back the thread's signals for as long as it lives. A thread needs one to park.
class HeldBackSignals {
 public:
  explicit HeldBackSignals(Thread& thread);
  ~HeldBackSignals();
  HeldBackSignals(const HeldBackSignals&) = delete;
  HeldBackSignals& operator=(const HeldBackSignals&) = delete;

 private:
  Thread& thread_;
};

// ---- For a thread whose signals are held back ----

/// Sleeps until the thread is given the turn, and begins that.
void await_turn(Thread& thread);
/// For a holder that is no longer `running` in the table. Returns when the turn has come round again.
void pass_turn(Thread& thread);
/// Lets that task run at once, if it is ready, and this one next.
void step_aside_for(Thread& thread, Seat seat);
/// Gives up the turn, for something that the schedule cannot follow. The thread's next HeldTurn waits for another.
void go_away(Thread& thread);

// ---- For a thread that runs ----

/// Goes to the back of the queue.
void yield_turn(Thread& thread);
/// It has run a `pause`, or made a call that found nothing.
void note_idle_round(Thread& thread);

inline bool must_look_at_turn(const Thread& thread) { return thread.turn.must_look || Slot<SLOT_FUEL>::get() == 0; }
/// Comes before the thread runs the program again. It may end the turn, set off timers or clear the code cache.
void look_at_turn(Thread& thread);

}  // namespace whittle::engine
