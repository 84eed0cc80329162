#pragma once

#include <sys/mman.h>
#include <unistd.h>

#include <cstdint>
#include <span>

namespace whittle {

constexpr size_t huge_page_size = size_t{2} << 20;

/// For new memory that is about to be filled. A fault for each small page can cost as much as filling it. The kernel
/// uses huge pages only where they fit wholly within the buffer.
inline void ask_for_huge_pages(std::span<char> buffer) {
  if (buffer.size() < huge_page_size) return;
  const size_t into_page = reinterpret_cast<uintptr_t>(buffer.data()) % static_cast<size_t>(getpagesize());
  madvise(buffer.data() - into_page, into_page + buffer.size(), MADV_HUGEPAGE);
}

}  // namespace whittle
