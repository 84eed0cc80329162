// threads N: that many threads, each with the same work.
#include <pthread.h>
#include <stdlib.h>

static void* work(void* result) {
  unsigned long steps = 0;
  for (unsigned long start = 1; start < 5000000; ++start) {
    for (unsigned long value = start; value != 1; ++steps) value = value % 2 == 0 ? value / 2 : (3 * value) + 1;
  }
  *(unsigned long*)result = steps;
  return NULL;
}

int main(int count, char** words) {
  pthread_t threads[2];
  unsigned long results[2];
  const int wanted = count > 1 && atoi(words[1]) == 2 ? 2 : 1;
  for (int index = 0; index < wanted; ++index) pthread_create(&threads[index], NULL, work, &results[index]);
  for (int index = 0; index < wanted; ++index) pthread_join(threads[index], NULL);
}
