// malloc maps each large array by itself, and the kernel would fill it one small page at a time. Huge pages are several
// times as quick. The standard library's `operator delete` calls `free`, and so suits this `operator new`.

#include <cstdlib>
#include <new>

#include "base/huge_pages.h"

void* operator new(size_t bytes) {  // NOLINT(misc-new-delete-overloads)
  constexpr size_t large_bytes = 8 << 20;
  void* const memory = std::malloc(bytes == 0 ? 1 : bytes);
  if (memory == nullptr) throw std::bad_alloc();
  if (bytes >= large_bytes) whittle::ask_for_huge_pages({static_cast<char*>(memory), bytes});
  return memory;
}
