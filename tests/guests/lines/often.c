// Each line that a test names has a tag in a comment.
#include <stdio.h>
#include <stdlib.h>

volatile int sink, length = 7;

static inline int mix(int value) {
  if (value % 4 == 0) {  // test
    sink = value;        // quarter
  }
  return value * sink;
}

static inline int sum_up_to(int limit) {
  int sum = 0;
  for (int step = 0; step < limit; ++step) {  // inner loop
    sum += sink;                              // inner body
  }
  return sum;
}

__attribute__((noipa)) int choose(int kind) {
  switch (kind) {
    case 0:
      return sink + 1;
    case 1:
      return sink * 7;
    case 2:
      while (kind < length) {  // loop in a case
        kind += sink * 0 + 1;
      }
      return kind;
    case 3:
      return sink - 9;
    case 4:
      return sink ^ 5;
    default:
      abort();  // never
  }
}

__attribute__((noipa)) void unused(void) {
  puts("unused");  // unused
}

int main(void) {
  int total = 0;
  for (int round = 0; round < 1000; ++round) {  // outer loop
    total += mix(round) + mix(round + 1);       // two copies
    total += sum_up_to(length);                 // call of a loop
    total += choose(round % 5);
  }
  sink = total;
  return 0;
}
