// Preloaded into a program, this spoils CLOCK_MONOTONIC in the way that FAKE_CLOCK names, by FAKE_CLOCK_NS.

#define _GNU_SOURCE
#include <dlfcn.h>
#include <sched.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

static int (*real_clock_gettime)(clockid_t, struct timespec*);
static int64_t (*spoil)(int64_t);
static int64_t amount_ns;
static int first_cpu;

static int64_t true_time(void) {
  struct timespec time;
  real_clock_gettime(CLOCK_MONOTONIC, &time);
  return time.tv_sec * 1000000000 + time.tv_nsec;
}

static int64_t backwards(int64_t now) {
  static _Thread_local int64_t reads;
  static _Thread_local int64_t last;
  return last = ++reads % 1000 == 0 ? last - amount_ns : now;
}

static int64_t coarse(int64_t now) { return now - now % amount_ns; }

static int64_t slow(int64_t now) {
  while (true_time() < now + amount_ns) {
  }
  return now;
}

static int64_t skewed(int64_t now) { return sched_getcpu() == first_cpu ? now + amount_ns : now; }

__attribute__((constructor)) static void choose_fault(void) {
  real_clock_gettime = (int (*)(clockid_t, struct timespec*))dlsym(RTLD_NEXT, "clock_gettime");
  const char* fault = getenv("FAKE_CLOCK");
  const char* amount = getenv("FAKE_CLOCK_NS");
  if (fault == NULL || amount == NULL) return;
  amount_ns = atoll(amount);
  first_cpu = sched_getcpu();
  if (strcmp(fault, "backwards") == 0) spoil = backwards;
  if (strcmp(fault, "coarse") == 0) spoil = coarse;
  if (strcmp(fault, "slow") == 0) spoil = slow;
  if (strcmp(fault, "skewed") == 0) spoil = skewed;
}

int clock_gettime(clockid_t clock, struct timespec* time) {
  if (real_clock_gettime == NULL) choose_fault();  // Another library's constructor may come first.
  if (clock != CLOCK_MONOTONIC || spoil == NULL) return real_clock_gettime(clock, time);
  const int64_t now = spoil(true_time());
  time->tv_sec = now / 1000000000;
  time->tv_nsec = now % 1000000000;
  return 0;
}
