#pragma once

#include <cstddef>

namespace whittle::models {

/// Where the simulated caches keep their tables. The memory must outlive them; they never give it back.
class ModelMemory {
 public:
  static constexpr size_t page_bytes = 4096;

  template <typename Element>
  Element* take(size_t count) {
    return static_cast<Element*>(take_pages(count * sizeof(Element)));  // NOLINT(bugprone-sizeof-expression)
  }

  /// Zeroed, and aligned to a page.
  virtual void* take_pages(size_t bytes) = 0;
  /// Zeroes again all of what one call of `take_pages` gave.
  virtual void zero_pages(void* pages, size_t bytes) = 0;

 protected:
  ~ModelMemory() = default;
};

}  // namespace whittle::models
