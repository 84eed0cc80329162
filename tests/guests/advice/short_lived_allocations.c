#include "planted.h"

APART long fill(char* buffer, long value) { return buffer[value & 31] = (char)value; }

int main(void) {
  long sum = 0;
  for (long index = 0; index < many; ++index) {
#ifdef MENDED
    char buffer[32];
    sum += fill(buffer, index);
#else
    char* buffer = (char*)unknown((long)malloc(32));  // short-lived-allocations
    sum += fill(buffer, index);
    free(buffer);
#endif
  }
  printf("%ld\n", sum);
}
