// Reads the clock as often as its argument says, which decides how the engine adds up instructions from then on. Then
// it prints how many nanoseconds a loop of a million instructions takes in each of several places.

#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>
#include <x86intrin.h>

#include "whittle.h"

enum { page_bytes = 4096 };

static int wake[2];
static char* page;
static sigjmp_buf escape;

__attribute__((noinline)) static int64_t now(void) {
  struct timespec time;
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
  return (time.tv_sec * 1000000000) + time.tv_nsec;
}

/// Half of it has the carry live throughout, which makes a counter take its other forms.
static void work(void) {
  long turns = 250000;
  __asm__ volatile("1: sub $1, %0; jg 1b" : "+r"(turns));
  turns = 125000;
  long sum = 0;
  __asm__ volatile("1: adc $0, %1; nop; dec %0; jg 1b" : "+r"(turns), "+r"(sum));
}

static void lap(const char* name, void (*task)(void)) {
  const int64_t start = now();
  task();
  const int64_t time = now() - start;
  printf("%s %ld\n", name, time);
  fflush(stdout);
}

static void work_in_region(void) {
  WHITTLE_REGION_BEGIN("inner");
  work();
  WHITTLE_REGION_END();
}

static void allow_page(int signal) {
  (void)signal;
  mprotect(page, page_bytes, PROT_WRITE);
}

static void leave_handler(int signal) { siglongjmp(escape, signal); }

/// The fault comes in the middle of a block.
static void work_and_fault(void) {
  mprotect(page, page_bytes, PROT_NONE);
  work();
  if (sigsetjmp(escape, 1) == 0) __asm__ volatile("nop; nop; movb $1, (%0); nop; nop" : : "r"(page) : "memory");
}

static void* lap_when_woken(void* name) {
  const int64_t start = now();
  work();
  char byte;
  if (read(wake[0], &byte, 1) != 1) abort();
  printf("%s %ld\n", (const char*)name, now() - start);
  return NULL;
}

static void wake_and_join(pthread_t thread) {
  if (write(wake[1], "", 1) != 1) abort();
  pthread_join(thread, NULL);
  fflush(stdout);
}

int main(int count, char** words) {
  if (count < 2 || pipe(wake) != 0) return 1;
  page = mmap(NULL, page_bytes, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  pthread_t thread;
  const int has_older_thread = count > 2;
  if (has_older_thread) pthread_create(&thread, NULL, lap_when_woken, "older-thread");
  for (int reads = atoi(words[1]); reads > 0; --reads) __rdtsc();

  lap("plain", work);
  lap("region", work_in_region);
  sigaction(SIGSEGV, &(struct sigaction){.sa_handler = allow_page}, NULL);
  lap("mended-fault", work_and_fault);
  signal(SIGSEGV, leave_handler);
  lap("escaped-fault", work_and_fault);
  if (has_older_thread) wake_and_join(thread);
  if (fork() == 0) {
    work();
    printf("child %ld\n", now());
    return 0;
  }
  wait(NULL);
  pthread_create(&thread, NULL, lap_when_woken, "newer-thread");
  wake_and_join(thread);
  return 0;
}
