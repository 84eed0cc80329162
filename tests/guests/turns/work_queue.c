// One producer and four consumers of 50,000 items. PLANTED is put into the consumers' loop.
#include <pthread.h>
#include <stdio.h>

#ifndef PLANTED
#define PLANTED ""
#endif

enum { items = 50000, room = 64, consumers = 4 };

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t has_item = PTHREAD_COND_INITIALIZER;
static pthread_cond_t has_room = PTHREAD_COND_INITIALIZER;
static int produced;
static int consumed;

static int take(void) {
  pthread_mutex_lock(&lock);
  while (consumed == produced && consumed < items) pthread_cond_wait(&has_item, &lock);
  const int item = consumed < items ? ++consumed : 0;
  pthread_cond_signal(&has_room);
  if (consumed == items) pthread_cond_broadcast(&has_item);
  pthread_mutex_unlock(&lock);
  return item;
}

static void* consume(void* sum) {
  for (int item = take(); item != 0; item = take()) {
    __asm__ volatile(PLANTED);
    for (int step = 0; step < 200 + (item % 300); ++step) *(volatile long*)sum += step ^ item;
  }
  return NULL;
}

int main(void) {
  pthread_t threads[consumers];
  long sums[consumers] = {0};
  for (int each = 0; each < consumers; ++each) pthread_create(&threads[each], NULL, consume, &sums[each]);
  for (int item = 0; item < items; ++item) {
    pthread_mutex_lock(&lock);
    while (produced - consumed == room) pthread_cond_wait(&has_room, &lock);
    ++produced;
    pthread_cond_signal(&has_item);
    pthread_mutex_unlock(&lock);
  }
  long total = 0;
  for (int each = 0; each < consumers; ++each) {
    pthread_join(threads[each], NULL);
    total += sums[each];
  }
  printf("%ld\n", total);
}
