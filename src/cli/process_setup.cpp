#include "cli/process_setup.h"

#include <fcntl.h>
#include <malloc.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cstdint>
#include <cstdlib>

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
  // One allocation makes the heap grow by its padding, and the new part is then marked.
  const auto start = reinterpret_cast<uintptr_t>(sbrk(0));
  void* volatile growth = std::malloc(largest_kept_bytes / 2);
  std::free(growth);
  madvise(reinterpret_cast<void*>(start), reinterpret_cast<uintptr_t>(sbrk(0)) - start, MADV_HUGEPAGE);
#endif
}

}  // namespace whittle::cli
