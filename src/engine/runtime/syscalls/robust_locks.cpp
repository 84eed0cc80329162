#include "engine/runtime/syscalls/robust_locks.h"

#include <linux/futex.h>

#include <atomic>

namespace whittle::engine {
namespace {

/// Other threads may be setting the bit that says that they wait.
void replace_owner(Address lock, const ThreadIdentity& owner) {
  std::optional<uint32_t> word = value(lock) % sizeof(uint32_t) == 0 ? read_program<uint32_t>(lock) : std::nullopt;
  while (word && (*word & FUTEX_TID_MASK) == as_word(owner.virtual_tid)) {
    const uint32_t with_real_id = (*word & ~FUTEX_TID_MASK) | owner.tid;
    if (std::atomic_ref(*pointer_to<uint32_t>(lock)).compare_exchange_weak(*word, with_real_id)) return;
  }
}

/// The lowest bit of a link says what kind of lock it leads to.
Address target_of(const robust_list* link) { return align_down(address_of(link), 2); }

}  // namespace

void give_robust_locks_real_id(const Thread& thread) {
  Address head_at{};
  size_t size = 0;
  kernel(SYS_get_robust_list, 0, &head_at, &size);
  const std::optional<robust_list_head> head = read_program<robust_list_head>(head_at);
  if (!head) return;
  Address entry = target_of(head->list.next);
  for (int left = ROBUST_LIST_LIMIT; entry != head_at && left > 0; --left) {
    const std::optional<robust_list> link = read_program<robust_list>(entry);
    if (!link) break;
    replace_owner(entry + head->futex_offset, thread.identity);
    entry = target_of(link->next);
  }
  if (head->list_op_pending != nullptr) {
    replace_owner(target_of(head->list_op_pending) + head->futex_offset, thread.identity);
  }
}

}  // namespace whittle::engine
