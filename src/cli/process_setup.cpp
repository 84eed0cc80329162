#include "cli/process_setup.h"

#include <fcntl.h>
#include <malloc.h>
#include <unistd.h>

#include <cstdint>
#include <cstdlib>

#include "base/huge_pages.h"

namespace whittle::cli {

void occupy_closed_streams() {
  for (int stream = 0; stream < 3; ++stream) {
    if (fcntl(stream, F_GETFD) < 0) open("/", O_PATH | O_CLOEXEC);  // It takes the lowest free number.
  }
}

void reserve_heap() {
#ifdef __GLIBC__
  constexpr int reserve_bytes = 64 << 20;
  constexpr int largest_kept_bytes = 8 << 20;  // Larger arrays would leave larger holes as they grow.
  mallopt(M_ARENA_MAX, 1);
  mallopt(M_MMAP_THRESHOLD, largest_kept_bytes);
  mallopt(M_TRIM_THRESHOLD, 2 * reserve_bytes);
  mallopt(M_TOP_PAD, reserve_bytes);
  // An allocation for which there is no room makes the heap grow by its padding, and the new part is then marked.
  constexpr size_t growth_bytes = 256 << 10;
  void* const growth = std::malloc(growth_bytes);
  if (growth == nullptr) return;
  const auto start = reinterpret_cast<uintptr_t>(growth);
  const auto end = reinterpret_cast<uintptr_t>(sbrk(0));
  const uintptr_t boundary = (start + growth_bytes + huge_page_size) & -huge_page_size;
  if (boundary < end) ask_for_huge_pages({reinterpret_cast<char*>(boundary), end - boundary});
  // All that lies before the first huge page stays allocated, so that it is never touched.
  [[maybe_unused]] static void* volatile const skipped = std::realloc(growth, boundary - start);
#endif
}

}  // namespace whittle::cli
