#include "engine/runtime/arena/function_table.h"

#include "engine/runtime/system/refusal.h"

namespace whittle::engine {

uint32_t FunctionTable::number_for(uint32_t object, FileAddress start) {
  const auto [known, is_new] = numbers_.try_emplace({object, start}, numbers_.size() + 1);
  if (known->second == protocol::max_functions) {
    refuse("the program has called over 16 million functions; measure less of it, or without --calls");
  }
  if (is_new) log_.append(protocol::FunctionRecord{.start = start, .object = object});
  return known->second;
}

}  // namespace whittle::engine
