// Preloaded into PostgreSQL and pgbench, this makes their `send` a place to edit without building them. Each process
// adds its number of calls to $PASSES_FILE, which says how often PLANTED ran without asking whittle.
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/socket.h>

#ifndef PLANTED
#define PLANTED ""
#endif

enum { SPARE_STEPS = 0 };

static _Atomic long passes;

ssize_t send(int socket, const void* bytes, size_t size, int flags) {
  ++passes;
  __asm__ volatile(PLANTED);
  for (int step = 0; step < SPARE_STEPS; ++step) __asm__ volatile("");
  return sendto(socket, bytes, size, flags, NULL, 0);
}

static void forget_passes(void) { passes = 0; }

__attribute__((constructor)) static void start_each_child_afresh(void) { pthread_atfork(NULL, NULL, forget_passes); }

__attribute__((destructor)) static void record_passes(void) {
  FILE* file = passes == 0 ? NULL : fopen(getenv("PASSES_FILE"), "a");
  if (file == NULL) return;
  fprintf(file, "%ld\n", passes);
  fclose(file);
}
