// Four threads at once, each with work of its own.
#include "guest.h"

static pthread_barrier_t all_started;

static void* work(void* rounds) {
  pthread_setname_np(pthread_self(), "worker");
  pthread_barrier_wait(&all_started);
  spin((long)rounds);
  return NULL;
}

int main(void) {
  pthread_t threads[4];
  pthread_barrier_init(&all_started, NULL, 4);
  for (long index = 0; index < 4; ++index) pthread_create(&threads[index], NULL, work, (void*)((index + 1) * 10000000));
  for (int index = 0; index < 4; ++index) pthread_join(threads[index], NULL);
}
