// Maps, guards, shrinks and unmaps at random. Each block must keep its mark, and freed addresses must be used again.

#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>

enum { page = 4096, most_pages = 8, block_count = 5000, turns = 50000 };

static struct {
  char* start;
  size_t size;
} blocks[block_count];

int main(void) {
  uintptr_t lowest = UINTPTR_MAX;
  uintptr_t highest = 0;
  for (int turn = 0; turn < turns; ++turn) {
    const long index = random() % block_count;
    char* start = blocks[index].start;
    if (start != NULL && (*(long*)start != index || munmap(start, blocks[index].size) != 0)) return 1;
    size_t size = (3 + (random() % (most_pages - 2))) * page;
    start = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (start == MAP_FAILED || *(long*)start != 0) return 2;
    *(long*)start = index;
    mprotect(start + page, page, PROT_NONE);
    if (turn % 4 == 0) munmap(start + (size -= page), page);
    blocks[index].start = start;
    blocks[index].size = size;
    if ((uintptr_t)start < lowest) lowest = (uintptr_t)start;
    if ((uintptr_t)start > highest) highest = (uintptr_t)start;
  }
  puts(highest - lowest < 2UL * block_count * most_pages * page ? "compact" : "scattered");
  return 0;
}
