// Four threads add to one number with no lock, so what it prints depends on every switch between them.
#include <pthread.h>
#include <stdio.h>

#ifndef PLANTED
#define PLANTED ""
#endif

static volatile unsigned long shared;

static void* race(void* seed) {
  for (int round = 0; round < 6000; ++round) {
    unsigned long copy = shared;
    for (int step = 0; step < 2000; ++step) {
      copy = (copy * 31) + (unsigned long)seed + (shared & 1);
      __asm__ volatile(PLANTED);
    }
    shared = copy;
  }
  return NULL;
}

int main(void) {
  pthread_t threads[4];
  for (long each = 0; each < 4; ++each) pthread_create(&threads[each], NULL, race, (void*)each);
  for (int each = 0; each < 4; ++each) pthread_join(threads[each], NULL);
  printf("%lu\n", shared);
}
