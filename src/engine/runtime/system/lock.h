#pragma once

// The locks of one address space. They have three rules, and a thread that breaks one ends the run:
//
//   1. Locks are taken in the order of `all_locks`, and none twice.
//   2. A holder never waits for another task or for the launcher, except to take a later lock.
//   3. A holder never runs the program's code.
//
// arena/shared_lock.h has the lock for what separate address spaces share.

#include <array>
#include <atomic>
#include <cstdint>

#include "engine/runtime/system/thread_slots.h"

namespace whittle::engine {

class Lock {
 public:
  void lock();
  void unlock();
  /// `owner` is a thread's SLOT_LOCK_OWNER, which is never 0.
  [[nodiscard]] bool is_held_by(uint64_t owner) const { return word_.load(std::memory_order_relaxed) >> 1 == owner; }

 private:
  static constexpr uint32_t has_waiters = 1;
  void wait_and_take(uint32_t held);

  std::atomic<uint32_t> word_ = 0;  ///< The owner, shifted up to make room for `has_waiters`; 0 while it is free.
};

inline constinit std::array<Lock, 4> all_locks;
/// Guards the Space, which only a LockedSpace reaches, and the parts of its Processes that change.
inline constexpr Lock& space_lock = all_locks[0];
/// Guards the tables of descriptors. It is apart so that a `read` never waits for another thread's translation.
inline constexpr Lock& descriptor_lock = all_locks[1];
/// For the CodeGuards. It comes late, since the runtime may meet a guard while it holds either of those.
inline constexpr Lock& code_guards_lock = all_locks[2];
inline constexpr Lock& heap_lock = all_locks[3];

class LockGuard {
 public:
  explicit LockGuard(Lock& lock) : lock_(lock) { lock.lock(); }
  ~LockGuard() { lock_.unlock(); }
  LockGuard(const LockGuard&) = delete;
  LockGuard& operator=(const LockGuard&) = delete;

 private:
  Lock& lock_;
};

/// Holds every lock, for a system call that freezes the other threads wherever they are: `fork`, or a tracer's attach.
class AllLocks {
 public:
  AllLocks();
  ~AllLocks();
  AllLocks(const AllLocks&) = delete;
  AllLocks& operator=(const AllLocks&) = delete;
};

bool holds_any_lock(uint64_t owner);
/// Checks the second and third rules. Every way back to the program calls it, and every wait but a tracer's.
void expect_no_locks();

/// Sleeps while `word` holds `expected`, for less than a second. It works across processes.
void wait_on(std::atomic<uint32_t>& word, uint32_t expected, long milliseconds = 500);
void wake_all(std::atomic<uint32_t>& word);

}  // namespace whittle::engine
