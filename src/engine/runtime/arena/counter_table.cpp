#include "engine/runtime/arena/counter_table.h"

#include <algorithm>

#include "engine/runtime/system/refusal.h"

namespace whittle::engine {

CounterTable::CounterTable() {
  std::array<protocol::CounterMeaning, protocol::system_call_counters> system_calls;
  system_calls.fill({1, "Sys"_event});
  add(system_calls);
}

uint32_t CounterTable::add(std::span<const protocol::CounterMeaning> meanings) {
  const uint32_t first = size();
  if (first + meanings.size() > protocol::max_counters) {
    refuse("the program ran more code than 16 million counters can describe; measure a shorter run");
  }
  std::ranges::copy(meanings, meanings_ + first);
  size_.store(first + meanings.size(), std::memory_order_release);
  return first;
}

}  // namespace whittle::engine
