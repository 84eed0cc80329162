#include "planted.h"

char source[64] = "some bytes to copy", target[64];

int main(void) {
  for (long index = 0; index < many; ++index) {
    const size_t size = unknown(4);
#ifdef MENDED
    if (size == 4) {
      __builtin_memcpy(target + (index & 31), source, 4);
      continue;
    }
#endif
    memcpy(target + (index & 31), source, size);  // small-copies
  }
  puts(target);
}
