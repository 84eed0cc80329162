#pragma once

#include <sys/mman.h>

#include <cstdint>
#include <span>

namespace whittle {

/// For a new buffer that is about to be filled. A fault for each small page can cost as much as filling it.
inline void ask_for_huge_pages(std::span<char> buffer) {
  constexpr size_t huge_page_size = size_t{2} << 20;
  const size_t before_first = -reinterpret_cast<uintptr_t>(buffer.data()) % huge_page_size;
  if (buffer.size() < before_first + huge_page_size) return;
  const size_t whole_pages = (buffer.size() - before_first) / huge_page_size;
  madvise(buffer.data() + before_first, whole_pages * huge_page_size, MADV_HUGEPAGE);
}

}  // namespace whittle
