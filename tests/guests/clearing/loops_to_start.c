// One thread calls `wait_for` once, which loops back to its first instruction, while another makes the cache move.
#include "../behaviour/guest.h"

void wait_for(volatile int* flag);
__asm__(
    ".text\n.type wait_for, @function\nwait_for: mov (%rdi), %eax\n test %eax, %eax\n jz wait_for\n ret\n"
    ".size wait_for, . - wait_for");

static volatile int is_done;

static void* wait_until_done(void* unused) {
  wait_for(&is_done);
  return unused;
}

int main(void) {
  pthread_t thread;
  CHECK(pthread_create(&thread, NULL, wait_until_done, NULL) == 0);
  for (int round = 0; round < 100; ++round) {
    usleep(1500);
    CHECK(take_cache_place(round));
  }
  is_done = 1;
  CHECK(pthread_join(thread, NULL) == 0);
}
