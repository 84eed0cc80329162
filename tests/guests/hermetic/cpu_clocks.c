// Reads the clock as often as its first argument says. Then another thread works for 50 ms, and reads no clock. This
// prints the milliseconds on the CPU clock that the second argument names, and ends once it has seen that thread's
// clock move while it runs.

#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/times.h>
#include <time.h>
#include <unistd.h>

static int done[2];
static int go_on[2];
static atomic_int is_seen;

static long milliseconds(clockid_t clock) {
  struct timespec time;
  clock_gettime(clock, &time);
  return (time.tv_sec * 1000) + (time.tv_nsec / 1000000);
}

static long look_at(const char* name, clockid_t its_clock) {
  if (strcmp(name, "times") == 0) {
    struct tms ticks;
    times(&ticks);
    return ticks.tms_utime * 10;
  }
  if (strcmp(name, "getrusage") == 0) {
    struct rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    return usage.ru_utime.tv_usec / 1000;
  }
  if (strcmp(name, "process") == 0) return milliseconds(CLOCK_PROCESS_CPUTIME_ID);
  return milliseconds(strcmp(name, "own") == 0 ? CLOCK_THREAD_CPUTIME_ID : its_clock);
}

static void* work(void* unused) {
  long turns = 25000000;
  __asm__ volatile("1: dec %0; jg 1b" : "+r"(turns));
  char byte = 0;
  if (write(done[1], &byte, 1) != 1 || read(go_on[0], &byte, 1) != 1) abort();
  while (!is_seen) continue;
  return unused;
}

int main(int count, char** words) {
  if (count < 3 || pipe(done) != 0 || pipe(go_on) != 0) return 1;
  for (int reads = atoi(words[1]); reads > 0; --reads) milliseconds(CLOCK_MONOTONIC);
  pthread_t worker;
  pthread_create(&worker, NULL, work, NULL);
  clockid_t its_clock;
  pthread_getcpuclockid(worker, &its_clock);
  char byte;
  if (read(done[0], &byte, 1) != 1) return 1;

  printf("%ld\n", look_at(words[2], its_clock));

  if (write(go_on[1], &byte, 1) != 1) return 1;
  for (long last = 0; last < 100; usleep(100)) {
    const long next = milliseconds(its_clock);
    if (next < last) return 2;
    last = next;
  }
  is_seen = 1;
  return pthread_join(worker, NULL);
}
