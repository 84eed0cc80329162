// paths deep: recursion a million deep. paths wide: over ten million distinct call paths.
#include <string.h>

static volatile int effect;

__attribute__((noinline, noipa)) static void deep(int depth) {
  if (depth > 0) deep(depth - 1);
  effect = 1;
}

static void right(int budget);

__attribute__((noinline, noipa)) static void left(int budget) {
  if (budget > 1) left(budget / 2), right((budget - 1) / 2);
  effect = 2;
}

__attribute__((noinline, noipa)) static void right(int budget) {
  if (budget > 1) left(budget / 2), right((budget - 1) / 2);
  effect = 3;
}

int main(int count, char** words) { count > 1 && strcmp(words[1], "deep") == 0 ? deep(1000000) : left(10000000); }
