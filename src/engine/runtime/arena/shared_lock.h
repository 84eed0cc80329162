#pragma once

// A lock among all the processes of a run. Any of them may be killed at any moment, so the lock must outlive its
// holder, and what it guards must be usable after every single instruction that changes it.
//
// Whoever wants the lock draws a ticket, and asks the kernel to lock the byte of the arena's file that has the ticket's
// number. Nobody else wants that byte: it is only a sign of life, which the kernel takes away at death and which means
// the same in every PID namespace. The lock's word holds the ticket of its holder. A waiter that finds that ticket's
// byte unlocked takes over.
//
// Taking one is a wait, so none of the locks of system/lock.h may be held then. Those may be taken under it.
// Several shared locks are taken in the order of their addresses.

#include <atomic>
#include <cstdint>

namespace whittle::engine {

/// Lives in the arena, where it starts as zeros.
struct SharedLock {
  std::atomic<uint32_t> holder;   ///< A ticket, or 0.
  std::atomic<uint32_t> waiters;  ///< May be too high after a death, which only costs needless wakes.
};

class SharedLockGuard {
 public:
  explicit SharedLockGuard(SharedLock& lock);
  ~SharedLockGuard();
  SharedLockGuard(const SharedLockGuard&) = delete;
  SharedLockGuard& operator=(const SharedLockGuard&) = delete;

 private:
  bool try_to_take(uint32_t from);

  SharedLock& lock_;
  uint32_t ticket_;
  uint64_t outer_lock_;
};

/// Has the kernel lock this byte of the arena's file until the process ends or execs. Others may lock it too.
void give_sign_of_life(int64_t byte);
void withdraw_sign_of_life(int64_t byte);
/// Whether any process holds the kernel's lock on this byte of the arena's file.
bool shows_sign_of_life(int64_t byte);

/// The kernel keeps a process's locks through an exec, but the threads that held them are gone.
void drop_tickets_after_exec();

}  // namespace whittle::engine
