#pragma once

#include <linux/futex.h>

#include <atomic>
#include <climits>
#include <ctime>

#include "engine/runtime/system/kernel.h"

namespace whittle::engine {

/// Sleeps while `word` holds `expected`, for less than a second. Works across processes.
inline void wait_on(std::atomic<uint32_t>& word, uint32_t expected, long milliseconds = 500) {
  const timespec patience{0, milliseconds * 1'000'000};
  kernel(SYS_futex, &word, FUTEX_WAIT, expected, &patience);
}
inline void wake_all(std::atomic<uint32_t>& word) { kernel(SYS_futex, &word, FUTEX_WAKE, INT_MAX); }

class Lock {
 public:
  void lock() {
    uint32_t expected = free;
    if (state_.compare_exchange_strong(expected, held, std::memory_order_acquire)) return;
    while (state_.exchange(contended, std::memory_order_acquire) != free) wait_on(state_, contended);
  }
  void unlock() {
    if (state_.exchange(free, std::memory_order_release) == contended) kernel(SYS_futex, &state_, FUTEX_WAKE, 1);
  }

 private:
  enum State : uint32_t { free, held, contended };
  std::atomic<uint32_t> state_ = free;
};

class Holding {
 public:
  explicit Holding(Lock& lock) : lock_(lock) { lock.lock(); }
  ~Holding() { lock_.unlock(); }
  Holding(const Holding&) = delete;
  Holding& operator=(const Holding&) = delete;

 private:
  Lock& lock_;
};

/// Guards all that the threads of an address space share. Nobody runs the program's code or blocks while holding it.
inline Lock space_lock;
/// Taken last.
inline Lock heap_lock;

}  // namespace whittle::engine
