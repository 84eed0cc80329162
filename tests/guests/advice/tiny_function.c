#include "planted.h"

#ifdef MENDED
#define KEPT static inline __attribute__((always_inline))
#else
#define KEPT APART
#endif

KEPT long mix(long hash, long value) { return hash * 3 ^ value; }  // tiny-function

int main(void) {
  long hash = 1;
  for (long index = 0; index < many; ++index) hash = mix(hash, index) & 0xffffff;
  printf("%ld\n", hash);
}
