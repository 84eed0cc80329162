// What a program can find out about its address space, which holds nothing of the engine's.
#define _GNU_SOURCE
#include <linux/io_uring.h>
#include <sys/syscall.h>

#include "guest.h"

enum { page = 4096, mseal_call = 462 };

static void check_that_the_low_two_gigabytes_end_empty(void) {
  unsigned char resident = 0;
  for (char* place = (char*)0x48000000; place < (char*)0x7f000000; place += 0x8000000) {
    CHECK(msync(place, page, MS_ASYNC) == -1 && errno == ENOMEM);
    CHECK(mincore(place, page, &resident) == -1 && errno == ENOMEM);
    CHECK(madvise(place, page, MADV_DONTNEED) == -1 && errno == ENOMEM);
    CHECK(mlock(place, page) == -1 && errno != EFAULT);
  }
}

// This is how musl measures the first thread's stack.
static void check_that_the_stack_ends(void) {
  char* place = (char*)((size_t)&place / page * page) - page;
  int pages = 0;
  while (mremap(place, page, 2 * page, 0) == MAP_FAILED && errno == ENOMEM && ++pages < 1000) place -= page;
  CHECK(errno == EFAULT && pages < 1000);
}

static void check_sealed_memory(void) {
  char* const pages = mmap(NULL, 2 * page, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (syscall(mseal_call, pages + page, page, 0) != 0) return;  // The kernel may lack it.
  CHECK(munmap(pages, 2 * page) == -1 && errno == EPERM);
  CHECK(mprotect(pages + page, page, PROT_NONE) == -1 && errno == EPERM);
  CHECK(pages[0] == 0 && pages[page] == 0);
}

static void check_files_that_are_particular_about_their_place(void) {
  const int file = memfd_create("file", 0);
  CHECK(mmap(NULL, page, PROT_READ, MAP_SHARED_VALIDATE, file, 0) != MAP_FAILED);
  const int ring = (int)syscall(SYS_io_uring_setup, 8, &(struct io_uring_params){0});
  if (ring < 0) return;  // A container may forbid it.
  void* const queue = mmap(NULL, page, PROT_READ | PROT_WRITE, MAP_SHARED, ring, IORING_OFF_SQ_RING);
  CHECK(queue != MAP_FAILED && munmap(queue, page) == 0);
  CHECK(msync(queue, page, MS_ASYNC) == -1);
}

int main(void) {
  check_that_the_low_two_gigabytes_end_empty();
  check_that_the_stack_ends();
  check_sealed_memory();
  check_files_that_are_particular_about_their_place();
  spin(1);
}
