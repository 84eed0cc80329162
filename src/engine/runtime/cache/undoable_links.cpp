#include "engine/runtime/cache/undoable_links.h"

#include <algorithm>

namespace whittle::engine {

void UndoableLinks::add_code(CacheAddress begin, CacheAddress end) {
  if (!bounds_.empty() && bounds_.back() == begin) {
    bounds_.back() = end;
  } else {
    bounds_.insert(bounds_.end(), {begin, end});
  }
}

bool UndoableLinks::has_branch(CacheAddress branch_end) const {
  return (std::ranges::lower_bound(bounds_, branch_end) - bounds_.begin()) % 2 == 1;
}

void UndoableLinks::clear() {
  bounds_.clear();
  by_target_.clear();
}

void UndoableLinks::add(const CacheLayout& layout, CacheAddress branch_end, Address target, CacheAddress code) {
  int32_t distance = 0;
  std::memcpy(&distance, memory_of(branch_end) - sizeof distance, sizeof distance);
  const CacheAddress stub = branch_end + distance;
  if (stub < layout.cold_code) return;
  by_target_.emplace(target, Link{branch_end, stub});
  link(branch_end, code);
}

void UndoableLinks::undo(Address begin, Address end) {
  auto next = by_target_.lower_bound(begin);
  for (; next != by_target_.end() && next->first < end; next = by_target_.erase(next)) {
    link(next->second.branch_end, next->second.stub);
  }
}

}  // namespace whittle::engine
