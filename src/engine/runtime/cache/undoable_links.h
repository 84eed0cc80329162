#pragma once

// Links from generated code. Those of stable code go together with their targets, but these may outlive them.

#include <map>
#include <vector>

#include "engine/runtime/cache/cache_memory.h"

namespace whittle::engine {

class UndoableLinks {
 public:
  /// The branches in this stretch of the cache, which lies after all earlier ones, need such links.
  void add_code(CacheAddress begin, CacheAddress end);
  [[nodiscard]] bool has_branch(CacheAddress branch_end) const;

  /// Aims the branch at `code`, the translation of `target`, unless another thread has been quicker.
  void add(const CacheLayout& layout, CacheAddress branch_end, Address target, CacheAddress code);
  /// The branches to these addresses go to their stubs again.
  void undo(Address begin, Address end);
  void clear();

 private:
  struct Link {
    CacheAddress branch_end;
    CacheAddress stub;
  };
  std::vector<CacheAddress> bounds_;  ///< The beginning and the end of each stretch.
  std::multimap<Address, Link> by_target_;
};

}  // namespace whittle::engine
