// Reads each source of variation, prints what it gave and loops that long.

#include <fcntl.h>
#include <stdint.h>
#include <stdio.h>
#include <sys/auxv.h>
#include <sys/random.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <sys/times.h>
#include <time.h>
#include <unistd.h>
#include <x86intrin.h>

static void use(const char* name, uint64_t value) {
  printf("%s %lu\n", name, value);
  for (volatile uint64_t left = value % 10007; left > 0; --left) continue;
}

static void use_file(const char* path) {
  uint64_t value = 0;
  const int file = open(path, O_RDONLY);
  if (read(dup(file), &value, sizeof value) == sizeof value) use(path, value);
}

static void use_random_sources(void) {
  unsigned long long value = 0;
  use("AT_RANDOM", *(const uint64_t*)getauxval(AT_RANDOM));
  if (getrandom(&value, sizeof value, 0) > 0) use("getrandom", value);
  use_file("/dev/urandom");
  use_file("/dev/random");
  use_file("/proc/sys/kernel/random/uuid");
  __asm__ volatile("rdrand %0" : "=r"(value) : : "cc");
  use("rdrand", value);
  __asm__ volatile("rdseed %0" : "=r"(value) : : "cc");
  use("rdseed", value);
}

static void use_clocks(void) {
  struct timespec now;
  for (clockid_t clock = CLOCK_REALTIME; clock <= CLOCK_BOOTTIME; ++clock) {
    clock_gettime(clock, &now);
    use("clock_gettime", (now.tv_sec * 1000000000) + now.tv_nsec);
  }
  syscall(SYS_clock_gettime, CLOCK_MONOTONIC, &now);
  use("system-call", now.tv_nsec);
  struct timeval day;
  gettimeofday(&day, NULL);
  use("gettimeofday", day.tv_usec);
  use("time", time(NULL));
  struct rusage usage;
  getrusage(RUSAGE_SELF, &usage);
  use("getrusage", usage.ru_utime.tv_usec + usage.ru_stime.tv_usec + usage.ru_minflt + usage.ru_maxrss);
  struct tms ticks;
  use("times", times(&ticks));
  use("rdtsc", __rdtsc());
  unsigned processor = 0;
  use("rdtscp", __rdtscp(&processor));
}

int main(void) {
  use_random_sources();
  use_clocks();
  use("getpid", getpid());
  use("getppid", getppid());
  return 0;
}
