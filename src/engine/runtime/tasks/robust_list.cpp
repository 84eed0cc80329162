#include "engine/runtime/tasks/robust_list.h"

#include <linux/futex.h>

#include "engine/runtime/system/program_memory.h"

namespace whittle::engine {

std::vector<RobustLock> robust_locks_of(const Thread& thread) {
  Address head_at{};
  size_t size = 0;
  kernel(SYS_get_robust_list, thread.identity.tid, &head_at, &size);
  const std::optional<robust_list_head> head = read_program<robust_list_head>(head_at);
  std::vector<RobustLock> locks;
  if (!head) return locks;

  // The lowest bit of a link says what kind of lock it leads to.
  const auto target_of = [](const robust_list* link) { return align_down(address_of(link), 2); };
  const auto add = [&](const robust_list* link) {
    const Address word = target_of(link) + head->futex_offset;
    if (value(word) % sizeof(uint32_t) == 0) locks.push_back({word, as_word(link) % 2 != 0});
  };
  const robust_list* link = head->list.next;
  for (int left = ROBUST_LIST_LIMIT; target_of(link) != head_at && left > 0; --left) {
    const std::optional<robust_list> entry = read_program<robust_list>(target_of(link));
    if (!entry) break;
    add(link);
    link = entry->next;
  }
  if (head->list_op_pending != nullptr) add(head->list_op_pending);
  return locks;
}

}  // namespace whittle::engine
