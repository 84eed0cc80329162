// This one is mended by -fno-plt.
#include "planted.h"

int main(void) {
  long sum = 0;
  for (long index = 0; index < many; ++index) sum += rand() & 7;  // plt-stubs
  printf("%ld\n", sum);
}
