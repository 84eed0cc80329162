#include "engine/turns/futex_queues.h"

#include <algorithm>
#include <vector>

namespace whittle::turns {

bool FutexQueues::add(const Waiter& waiter) {
  if (count_ == waiters_.size()) return false;
  waiters_[count_] = waiter;
  ++count_;
  return true;
}

void FutexQueues::remove(Seat seat) { count_ -= std::ranges::remove(all(), seat, &Waiter::seat).size(); }

const FutexQueues::Waiter* FutexQueues::first(FutexKey key, uint32_t bits) const {
  for (const Waiter& waiter : std::span(waiters_).first(count_)) {
    if (waiter.key == key && (waiter.bits & bits) != 0) return &waiter;
  }
  return nullptr;
}

uint64_t FutexQueues::offset_awaited_by(Seat seat) const {
  const std::span waiters = std::span(waiters_).first(count_);
  const auto found = std::ranges::find(waiters, seat, &Waiter::seat);
  return found == waiters.end() ? 0 : found->key.offset;
}

void FutexQueues::wake(Waiter waiter, TaskTable& tasks) {
  remove(waiter.seat);
  tasks[waiter.seat].woken_by = waiter.index;
  tasks.wake(waiter.seat);
}

int FutexQueues::requeue(FutexKey from, FutexKey to, int most) {
  std::vector<Waiter> moved;
  auto kept = all().begin();
  for (const Waiter& waiter : all()) {
    if (waiter.key == from && std::ssize(moved) < most) {
      moved.push_back(waiter);
      moved.back().key = to;
    } else {
      *kept++ = waiter;
    }
  }
  std::ranges::copy(moved, kept);
  return static_cast<int>(moved.size());
}

}  // namespace whittle::turns
