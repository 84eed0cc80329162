#include "engine/runtime/syscalls/robust_locks.h"

#include <linux/futex.h>

#include <atomic>

#include "engine/runtime/tasks/robust_list.h"

namespace whittle::engine {
namespace {

/// Other threads may be setting the bit that says that they wait.
void replace_owner(Address lock, const ThreadIdentity& owner) {
  std::optional<uint32_t> word = read_program<uint32_t>(lock);
  while (word && (*word & FUTEX_TID_MASK) == as_word(owner.virtual_tid)) {
    const uint32_t with_real_id = (*word & ~FUTEX_TID_MASK) | owner.tid;
    if (std::atomic_ref(*pointer_to<uint32_t>(lock)).compare_exchange_weak(*word, with_real_id)) return;
  }
}

}  // namespace

void give_robust_locks_real_id(const Thread& thread) {
  for (const RobustLock lock : robust_locks_of(thread)) replace_owner(lock.word, thread.identity);
}

}  // namespace whittle::engine
