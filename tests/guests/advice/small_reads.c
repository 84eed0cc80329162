#include "planted.h"

int main(void) {
  FILE* const file = fopen("/dev/zero", "r");
  long sum = 0;
  for (long index = 0; index < many; ++index) {
#ifdef MENDED
    sum += __getc_unlocked_body(file) + 1;
#else
    sum += getc(file) + 1;  // small-reads
#endif
  }
  printf("%ld\n", sum);
}
