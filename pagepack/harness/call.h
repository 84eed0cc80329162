// One of the five operations with its arguments, so that a test can make the same call of several implementations.
#pragma once

#include "pagepack_strategies.h"
#include "pages.h"

namespace pagepack::harness {

enum class Operation { repair, multi_delete, delete_no_compact, tuple_delete, tuple_delete_no_compact };

struct Call {
  Operation operation;
  std::vector<uint16_t> items;
};

// A call that suits a sound page of this kind.
inline Call random_call(Random& random, const Page& page, Kind kind) {
  if (kind == Kind::heap) return {Operation::repair, {}};
  const bool single = random.one_in(4);
  const int count = single ? 1 : random.between(0, random.one_in(3) ? item_count(page) + 10 : 12);
  auto items = pick_victims(random, page, count);
  if (single && !items.empty()) {
    return {kind == Kind::index ? Operation::tuple_delete : Operation::tuple_delete_no_compact, items};
  }
  return {kind == Kind::index ? Operation::multi_delete : Operation::delete_no_compact, items};
}

inline int perform(const Strategy& strategy, const Call& call, void* page, int major) {
  const int count = static_cast<int>(call.items.size());
  switch (call.operation) {
    case Operation::repair:
      return strategy.repair_fragmentation(page, major);
    case Operation::multi_delete:
      return strategy.index_multi_delete(page, call.items.data(), count, major);
    case Operation::delete_no_compact:
      return strategy.index_delete_no_compact(page, call.items.data(), count, major);
    case Operation::tuple_delete:
      return strategy.index_tuple_delete(page, call.items[0], major);
    case Operation::tuple_delete_no_compact:
      return strategy.index_tuple_delete_no_compact(page, call.items[0], major);
  }
  __builtin_unreachable();
}

}  // namespace pagepack::harness
