#pragma once

// Nearly always, the holder of the turn is alone in using the shared state. But tasks also come back from outside, and
// take the turn from a holder that is stuck, so there is a lock. No other lock is taken while it is held.

#include "engine/runtime/arena/run_state.h"
#include "engine/runtime/tasks/thread.h"

namespace whittle::engine {

using turns::Seat;
using turns::Task;

inline int64_t virtual_now() { return run_state->virtual_nanoseconds; }
/// For the members that are atomic, and those that only the holder uses.
inline SharedTurns& shared_turns() { return run_state->turns; }

/// The letter by which /proc gives a task's state, or 'X' for one that is gone.
char state_in_kernel(int real_id);
constexpr bool is_dead(char state) { return state == 'X' || state == 'Z'; }
constexpr bool is_stopped(char state) { return state == 'T' || state == 't'; }

void nap(int64_t nanoseconds);

class LockedTurns {
 public:
  explicit LockedTurns(const Thread& thread) : real_id_(thread.identity.tid), seat_(thread.turn.seat) { lock(); }
  /// Wakes the task that has been given the turn meanwhile.
  ~LockedTurns();
  LockedTurns(const LockedTurns&) = delete;
  LockedTurns& operator=(const LockedTurns&) = delete;

  SharedTurns* operator->() const { return &shared_turns(); }
  [[nodiscard]] Task& own_task() const { return shared_turns().tasks[seat_]; }

  void give_turn_to(Seat seat);
  /// For a holder that cannot wait for anyone to become ready. If nobody is, some waiter gets the turn, to do that.
  void give_turn_to_anyone();
  /// Takes all of a process's tasks out of the table, and tells its parent.
  void remove_process(int32_t process) const;
  void remove_task(Seat seat) const;

 protected:
  void lock() const;
  static void unlock() { shared_turns().locker.store(0, std::memory_order_release); }

 private:
  int32_t real_id_;
  Seat seat_;
  Seat to_wake_ = turns::no_seat;
};

}  // namespace whittle::engine
