#include "engine/runtime/system/lock.h"

#include <linux/futex.h>

#include <algorithm>
#include <climits>
#include <ctime>
#include <ranges>

#include "base/invariant.h"
#include "engine/runtime/system/kernel.h"

namespace whittle::engine {

void Lock::lock() {
  const uint64_t owner = Slot<SLOT_LOCK_OWNER>::get();
  for (const Lock* later = this; later != all_locks.end(); ++later) {
    if (later->is_held_by(owner)) invariant_broken("locks were taken out of order");
  }
  const auto held = static_cast<uint32_t>(owner << 1);
  uint32_t expected = 0;
  if (!word_.compare_exchange_strong(expected, held, std::memory_order_acquire)) wait_and_take(held);
}

// Whoever has waited cannot know whether others still do, and so takes the lock as if they did.
void Lock::wait_and_take(uint32_t held) {
  // A wake is lost if the task that it picked is killed, so waiters also look by themselves now and then.
  constexpr timespec patience{0, 500'000'000};
  for (;;) {
    uint32_t seen = 0;
    if (word_.compare_exchange_strong(seen, held | has_waiters, std::memory_order_acquire)) return;
    if (word_.compare_exchange_strong(seen, seen | has_waiters)) {
      kernel(SYS_futex, &word_, FUTEX_WAIT_PRIVATE, seen | has_waiters, &patience);
    }
  }
}

void Lock::unlock() {
  if ((word_.exchange(0, std::memory_order_release) & has_waiters) != 0) {
    kernel(SYS_futex, &word_, FUTEX_WAKE_PRIVATE, 1);
  }
}

AllLocks::AllLocks() {
  for (Lock& lock : all_locks) lock.lock();
}

AllLocks::~AllLocks() {
  for (Lock& lock : all_locks | std::views::reverse) lock.unlock();
}

bool holds_any_lock(uint64_t owner) {
  return std::ranges::any_of(all_locks, [owner](const Lock& lock) { return lock.is_held_by(owner); });
}

void expect_no_locks() {
  if (holds_any_lock(Slot<SLOT_LOCK_OWNER>::get())) invariant_broken("a thread waited or ran on while it held a lock");
}

void wait_on(std::atomic<uint32_t>& word, uint32_t expected, long milliseconds) {
  expect_no_locks();
  const timespec patience{0, milliseconds * 1'000'000};
  kernel(SYS_futex, &word, FUTEX_WAIT, expected, &patience);
}

void wake_all(std::atomic<uint32_t>& word) { kernel(SYS_futex, &word, FUTEX_WAKE, INT_MAX); }

}  // namespace whittle::engine
