// Four threads each add 1 to a sum as many times as the argument says.

#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>

static atomic_long sum;

static void* add_up(void* times) {
  for (long left = *(const long*)times; left > 0; --left) ++sum;
  return NULL;
}

int main(int count, char** words) {
  long times = strtol(words[count - 1], NULL, 10);
  pthread_t threads[4];
  for (int each = 0; each < 4; ++each) pthread_create(&threads[each], NULL, add_up, &times);
  for (int each = 0; each < 4; ++each) pthread_join(threads[each], NULL);
  printf("%ld\n", atomic_load(&sum));
}
