// Does whatever its arguments say, in order, so that one program can be put through whittle and Valgrind alike.

#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>
#include <valgrind/callgrind.h>

#include "spin.h"

#define NO_TAIL_CALL __asm__ volatile("nop")

APART void toggled_inner(void) {
  spin(1);
  NO_TAIL_CALL;
}

APART void toggled_outer(void) {
  spin(2);
  toggled_inner();
  spin(4);
  NO_TAIL_CALL;
}

APART void toggled_deep(int depth) {
  spin(8);
  if (depth > 0) toggled_deep(depth - 1);
  NO_TAIL_CALL;
}

APART void toggled_start(void) {
  CALLGRIND_START_INSTRUMENTATION;
  spin(16);
  NO_TAIL_CALL;
}

APART void clear(void) {
  static char bytes[1000];
  char* next = bytes;
  size_t left = sizeof bytes;
  __asm__ volatile("rep stosb" : "+D"(next), "+c"(left) : "a"(0) : "memory");
}

APART void call_library(void) {
  for (int turn = 0; turn < 10; ++turn) getppid();
}

/// For the steps up to the next "end", which a thread or a child does in its place.
static char** after_end(char** step) {
  while (strcmp(*step, "end") != 0) ++step;
  return step;
}

static void* act(void* steps) {
  for (char** step = (char**)steps; *step != NULL && strcmp(*step, "end") != 0; ++step) {
#define ON(word) else if (strcmp(*step, word) == 0)
    if (atoi(*step) != 0) spin(atoi(*step));
    ON("outer") toggled_outer();
    ON("deep") toggled_deep(2);
    ON("start-within") toggled_start();
    ON("rep") clear();
    ON("library") call_library();
    ON("start") CALLGRIND_START_INSTRUMENTATION;
    ON("stop") CALLGRIND_STOP_INSTRUMENTATION;
    ON("cachegrind-start") VALGRIND_DO_CLIENT_REQUEST_STMT(0x43470000, 0, 0, 0, 0, 0);
    ON("toggle") CALLGRIND_TOGGLE_COLLECT;
    ON("zero") CALLGRIND_ZERO_STATS;
    ON("dump") CALLGRIND_DUMP_STATS;
    ON("dump-at") CALLGRIND_DUMP_STATS_AT("a label");
    ON("ask") printf("%d\n", (int)RUNNING_ON_VALGRIND), fflush(stdout);
    ON("kill") raise(SIGTERM);
    ON("fail") exit(7);
    ON("exec") execv("./as_valgrind", step);
    ON("thread") {
      pthread_t thread;
      pthread_create(&thread, NULL, act, (void*)(step + 1));
      pthread_join(thread, NULL);
      step = after_end(step);
    }
    ON("fork") {
      if (fork() == 0) act((void*)(step + 1)), _exit(0);
      wait(NULL);
      step = after_end(step);
    }
    ON("vfork") {
      // NOLINTNEXTLINE(bugprone-unsafe-functions): it is what is being tested.
      if (vfork() == 0) act((void*)(step + 1)), _exit(0);
      wait(NULL);
      step = after_end(step);
    }
  }
  return NULL;
}

int main(int count, char** arguments) {
  if (count > 1) act((void*)(arguments + 1));
  return 0;
}
