#include <unistd.h>

#include "planted.h"

int main(void) {
#ifdef MENDED
  char buffer[1000];
  for (int block = 0; block < 10; ++block) {
    for (int index = 0; index < 1000; ++index) buffer[index] = (char)('a' + (index & 7));
    if (write(1, buffer, sizeof buffer) != sizeof buffer) return 1;
  }
#else
  for (int index = 0; index < 10000; ++index) {
    const char letter = (char)('a' + (index & 7));
    if (write(1, &letter, 1) != 1) return 1;  // small-writes
  }
#endif
}
