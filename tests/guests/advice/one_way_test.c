#include "planted.h"

long traced;
long values[1000];

APART void trace(long value) { traced += value; }

APART long sum_of(const long* items, long length, int is_tracing) {
  long sum = 0;
#ifdef MENDED
  if (!is_tracing) {
    for (long index = 0; index < length; ++index) sum = sum * 3 + items[index];
    return sum;
  }
#endif
  for (long index = 0; index < length; ++index) {
    sum = sum * 3 + items[index];
    if (is_tracing) trace(sum);  // one-way-test
  }
  return sum;
}

int main(void) {
  long sum = 0;
  for (int round = 0; round < 100; ++round) sum += sum_of(values, unknown(1000), unknown(0)) + (values[round] = round);
  printf("%ld\n", sum);
}
