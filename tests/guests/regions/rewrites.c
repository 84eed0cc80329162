// Calls a function of two instructions ROUNDS times, and rewrites it before each: rewrites ROUNDS [dump|zero]
// With a second argument it does so twice, and asks for that in between.
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <valgrind/callgrind.h>

#include "whittle.h"

static unsigned char* code;

__attribute__((noinline)) static void rewrite(int rounds) {
  WHITTLE_REGION_BEGIN("rewriting");
  for (int round = 0; round < rounds; ++round) {
    memcpy(code + 1, &round, sizeof round);
    if (((int (*)(void))code)() != round) abort();
  }
  WHITTLE_REGION_END();
}

int main(int count, char** arguments) {
  static const unsigned char return_constant[] = {0xb8, 0, 0, 0, 0, 0xc3};
  code = mmap(NULL, 4096, PROT_READ | PROT_WRITE | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  memcpy(code, return_constant, sizeof return_constant);
  const int rounds = (int)strtol(arguments[1], NULL, 10);
  rewrite(rounds);
  if (count < 3) return 0;
  if (strcmp(arguments[2], "dump") == 0) {
    CALLGRIND_DUMP_STATS_AT("first");
  } else {
    CALLGRIND_ZERO_STATS;
  }
  rewrite(rounds / 2);
}
