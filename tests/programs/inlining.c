// Inlining two deep, a clone, a cold piece, a PLT call, and a large function that the linker may discard.
#include <stdio.h>
#include <stdlib.h>

volatile int sink;

static inline __attribute__((always_inline)) int square(int value) { return value * value + sink; }

static inline __attribute__((always_inline)) int sum_of_squares(int count) {
  int sum = 0;
  for (int index = 0; index < count; ++index) sum += square(index);
  return sum;
}

static __attribute__((noinline)) int scaled(int count, int factor) { return sum_of_squares(count) * factor; }

__attribute__((noinline)) int checked(int value) {
  if (rand() == -value) abort();
  return value + sink;
}

#define TEN(step) step step step step step step step step step step
void never_called(void) { TEN(TEN(TEN(sink += sink;))) }

int main(int argc, char** argv) {
  printf("%d\n", checked(scaled(argc > 1 ? atoi(argv[1]) : 100000, 3)));
  return 0;
}
