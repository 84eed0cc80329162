#include "engine/runtime/arena/counter_table.h"

#include <algorithm>

#include "base/invariant.h"

namespace whittle::engine {

CounterTable::CounterTable() {
  std::fill_n(meanings_, protocol::system_call_counters, protocol::CounterMeaning{1, "Sys"_event});
  meanings_[protocol::entries_counter] = {0, Event::none};
  clear();
}

uint32_t CounterTable::add(std::span<const protocol::CounterMeaning> meanings) {
  const uint32_t first = size();
  if (first + meanings.size() > protocol::max_counters) invariant_broken("the counters ran out before a clearing");
  if (meanings.size_bytes() > 2 * page_bytes) {  // One call costs less than a fault for each page.
    const Address begin = align_down(address_of(meanings_ + first));
    kernel(SYS_madvise, begin, address_of(meanings_ + first + meanings.size()) - begin, MADV_POPULATE_WRITE);
  }
  std::ranges::copy(meanings, meanings_ + first);
  size_.store(first + meanings.size(), std::memory_order_release);
  return first;
}

}  // namespace whittle::engine
