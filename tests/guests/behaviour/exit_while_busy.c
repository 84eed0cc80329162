// The process ends while other threads are in the middle of their blocks.
#include "guest.h"

static volatile long started;

static void* work(void* unused) {
  for (;;) started += started % 3 == 0 ? 2 : 1;
  return unused;
}

int main(void) {
  pthread_t thread;
  for (int index = 0; index < 3; ++index) pthread_create(&thread, NULL, work, NULL);
  while (started < 1000) continue;
  spin(100);
}
