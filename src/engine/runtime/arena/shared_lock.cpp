#include "engine/runtime/arena/shared_lock.h"

#include "base/invariant.h"
#include "engine/runtime/arena/arena_file.h"
#include "engine/runtime/arena/run_state.h"

namespace whittle::engine {
namespace {

constexpr int64_t all_later_bytes = 0;
constexpr long patience_milliseconds = 20;

void set_byte_lock(short type, int64_t first, int64_t count = 1) {
  const flock lock{.l_type = type, .l_start = first, .l_len = count};
  const long result = with_arena_descriptor([&](int arena) { return kernel(SYS_fcntl, arena, F_SETLK, &lock); });
  if (failed(result)) refuse("the engine could not lock its own file; allow `fcntl` in the program's sandbox");
}

uint32_t draw_ticket() {
  for (;;) {
    const uint32_t ticket = ++run_state->tickets;
    if (ticket != protocol::launcher_alive_byte) return ticket;
  }
}

}  // namespace

void give_sign_of_life(int64_t byte) { set_byte_lock(F_RDLCK, byte); }

void withdraw_sign_of_life(int64_t byte) { set_byte_lock(F_UNLCK, byte); }

bool shows_sign_of_life(int64_t byte) {
  // Asked in this way, the kernel also reports the locks of this very process.
  flock lock{.l_type = F_WRLCK, .l_start = byte, .l_len = 1};
  with_arena_descriptor([&](int arena) { return kernel(SYS_fcntl, arena, F_OFD_GETLK, &lock); });
  return lock.l_type != F_UNLCK;
}

void drop_tickets_after_exec() { set_byte_lock(F_UNLCK, protocol::launcher_alive_byte + 1, all_later_bytes); }

SharedLockGuard::SharedLockGuard(SharedLock& lock)
    : lock_(lock), ticket_(draw_ticket()), outer_lock_(Slot<SLOT_SHARED_LOCK>::get()) {
  expect_no_locks();
  if (as_word(&lock) <= outer_lock_) invariant_broken("a shared lock was taken out of order");
  Slot<SLOT_SHARED_LOCK>::set(as_word(&lock));
  while (!try_to_take(0)) {
    const uint32_t holder = lock_.holder;
    if (holder == 0) continue;
    if (!shows_sign_of_life(holder) && try_to_take(holder)) return;
    ++lock_.waiters;
    wait_on(lock_.holder, holder, patience_milliseconds);
    --lock_.waiters;
  }
}

// The byte is locked again for each try, because a process loses its locks when the arena's descriptor is moved.
bool SharedLockGuard::try_to_take(uint32_t from) {
  set_byte_lock(F_WRLCK, ticket_);
  return lock_.holder.compare_exchange_strong(from, ticket_);
}

SharedLockGuard::~SharedLockGuard() {
  uint32_t expected = ticket_;
  lock_.holder.compare_exchange_strong(expected, 0);
  if (lock_.waiters != 0) wake_all(lock_.holder);
  set_byte_lock(F_UNLCK, ticket_);
  Slot<SLOT_SHARED_LOCK>::set(outer_lock_);
}

}  // namespace whittle::engine
