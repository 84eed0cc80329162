#include "engine/runtime/counting/harness_state.h"

#include "engine/runtime/arena/run_state.h"
#include "engine/runtime/system/refusal.h"

namespace whittle::engine {

bool claim_benchmark_name(std::string_view name) {
  auto& names = run_state->benchmark_names;
  const uint64_t hash = std::max<uint64_t>(std::hash<std::string_view>()(name), 1);
  for (size_t step = 0; step < names.size(); ++step) {
    uint64_t found = 0;
    if (names[(hash + step) % names.size()].compare_exchange_strong(found, hash)) return true;
    if (found == hash) return false;
  }
  refuse("the suite has over a million benchmarks; use its filter to run a part");
}

}  // namespace whittle::engine
