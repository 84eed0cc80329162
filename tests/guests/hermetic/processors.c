// Prints how many processors each source says that there are.

#define _GNU_SOURCE
#include <cpuid.h>
#include <sched.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

static int lines_that_start(const char* path, const char* start) {
  FILE* file = fopen(path, "r");
  int lines = 0;
  for (char line[4096]; fgets(line, sizeof line, file) != NULL;) lines += strncmp(line, start, strlen(start)) == 0;
  fclose(file);
  return lines;
}

static int can_be_pinned_to(int processor) {
  cpu_set_t set;
  CPU_ZERO(&set);
  CPU_SET(processor, &set);
  return sched_setaffinity(0, sizeof set, &set) == 0;
}

int main(void) {
  cpu_set_t set;
  if (sched_getaffinity(0, sizeof set, &set) != 0 || !CPU_ISSET(sched_getcpu(), &set)) return 1;
  printf("affinity %d\n", CPU_COUNT(&set));
  printf("online %ld\nconfigured %ld\n", sysconf(_SC_NPROCESSORS_ONLN), sysconf(_SC_NPROCESSORS_CONF));
  printf("cpuinfo %d\n", lines_that_start("/proc/cpuinfo", "processor"));
  printf("stat %d\n", lines_that_start("/proc/stat", "cpu") - 1);
  unsigned eax, ebx, ecx, edx;
  __cpuid_count(0xb, 1, eax, ebx, ecx, edx);
  printf("cpuid %u\n", ebx);
  int threads = 0;
#pragma omp parallel reduction(+ : threads)
  ++threads;
  printf("openmp %d\n", threads);
  int pinnable = 0;
  for (int processor = 0; processor < 100; ++processor) pinnable += can_be_pinned_to(processor);
  printf("pinnable %d\n", pinnable);
  return lines_that_start("/proc/stat", "btime") != 1;
}
