#pragma once

// Who waits for which futex, first in and first out. Like the TaskTable, it starts as zeros and has no links.

#include "engine/turns/task_table.h"

namespace whittle::turns {

/// A word of memory, named in the same way by every task that can reach it.
struct FutexKey {
  uint64_t memory;
  uint64_t offset;

  bool operator==(const FutexKey&) const = default;
};

class FutexQueues {
 public:
  static constexpr uint32_t all_bits = UINT32_MAX;

  struct Waiter {
    FutexKey key;
    Seat seat;
    uint32_t bits;
    int16_t index;  ///< Among the futexes that the task waits for.
  };

  /// False where there is no room.
  [[nodiscard]] bool add(const Waiter& waiter);
  /// Takes the task out of every queue.
  void remove(Seat seat);

  /// Null where nobody with any of these bits waits.
  [[nodiscard]] const Waiter* first(FutexKey key, uint32_t bits = all_bits) const;
  /// For a message; 0 where the task waits for none.
  [[nodiscard]] uint64_t offset_awaited_by(Seat seat) const;
  /// Takes the waiter's task out of every queue, and makes it ready.
  void wake(Waiter waiter, TaskTable& tasks);
  /// Moves up to `most` waiters to the back of another queue. Returns how many.
  int requeue(FutexKey from, FutexKey to, int most);

 private:
  std::span<Waiter> all() { return std::span(waiters_).first(count_); }

  uint32_t count_;
  std::array<Waiter, 4 * max_seats> waiters_;
};

}  // namespace whittle::turns
