#include <pthread.h>

void callback(int panics);  // Go exports it.

static volatile int calls;

__attribute__((noinline)) void through_c(int panics) {
  callback(panics);
  ++calls;
}

static void* run(void* unused) {
  through_c(0);
  return unused;
}

void from_thread(void) {
  pthread_t thread;
  pthread_create(&thread, 0, run, 0);
  pthread_join(thread, 0);
}
