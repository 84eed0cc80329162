#pragma once

#include "engine/runtime/system/kernel.h"

namespace whittle::engine {

/// Zeroed pages for one thread's caches. They are used at random, so with the usual geometry all share one huge page.
class ModelMemory {
 public:
  explicit ModelMemory(bool huge) {
    if (!huge) return;
    next_ = align_up(as_word(reserve_memory(2 * huge_page_bytes)), huge_page_bytes);
    end_ = next_ + huge_page_bytes;
    kernel(SYS_madvise, next_, huge_page_bytes, MADV_HUGEPAGE);
  }

  template <typename Element>
  Element* take(size_t count) {
    const uint64_t bytes = align_up(count * sizeof(Element));  // NOLINT(bugprone-sizeof-expression)
    if (bytes > end_ - next_) return reserve_array<Element>(count);
    next_ += bytes;
    return reinterpret_cast<Element*>(next_ - bytes);
  }

 private:
  uint64_t next_ = 0;
  uint64_t end_ = 0;
};

}  // namespace whittle::engine
