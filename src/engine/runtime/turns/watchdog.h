#pragma once

#include "engine/runtime/turns/locked_turns.h"

namespace whittle::engine {

/// What a parked thread does a few times a second, so that the run goes on whatever happens to it from outside. It
/// looks for signals that nobody has announced, and takes the turn from a holder that is dead, stopped or stuck.
/// Whenever it acts, the run is not repeatable.
class Watchdog {
 public:
  static constexpr long milliseconds_between_looks = 200;

  explicit Watchdog(Thread& thread) : thread_(thread) {}
  void look();

 private:
  void notice_continuation();
  void check_holder();

  Thread& thread_;
  uint64_t progress_ = 0;
  int stalled_looks_ = 0;
  bool was_stopped_ = false;
};

/// For a thread that has been without a turn, and now waits for one.
void rejoin_if_away(Thread& thread);

/// Makes a waiting thread ready if it has a signal that the run's own tasks have not told it of.
void notice_signal_from_outside(Thread& thread);

}  // namespace whittle::engine
