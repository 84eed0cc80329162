#pragma once

// Finds a timer that has no functions of its own, among a thread's readings of the clock. A loop of one iteration shows
// where it is:
//
//   reading    depth   time
//   first          8     10    the harness's own, around the whole loop
//   start          8     60    the two shallowest of the others are the timer, if the loop's result
//   the body's    64     90    is their difference, which is 140 here
//   end            8    200
//   last           8    250
//
// In a longer loop, the readings at that depth start and stop the timer in turn.

#include <cstdint>
#include <optional>
#include <span>

#include "base/address.h"

namespace whittle::harnesses {

struct ClockReading {
  Address caller;
  uint64_t depth;  ///< Of the stack, in bytes below the loop's entry.
  uint64_t nanoseconds = 0;
};

class TimerOfReadings {
 public:
  /// `result` has the words among which the loop left its time, as seconds and nanoseconds.
  static std::optional<TimerOfReadings> find(std::span<const ClockReading> readings, std::span<const uint64_t> result);

  /// Takes each reading of the longer loop but the first.
  void follow(const ClockReading& reading);
  [[nodiscard]] bool runs() const { return runs_; }
  /// After that loop: whether it ran and stopped, and did each always from one place.
  [[nodiscard]] bool was_regular() const { return ender_ && !runs_ && is_regular_; }

 private:
  TimerOfReadings(uint64_t depth, Address last_caller) : depth_(depth), last_caller_(last_caller) {}

  uint64_t depth_;
  Address last_caller_;
  std::optional<Address> starter_;
  std::optional<Address> ender_;
  bool runs_ = false;
  bool is_regular_ = true;
};

}  // namespace whittle::harnesses
