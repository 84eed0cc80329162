#include "planted.h"

int main(void) {
#ifndef MENDED
  setvbuf(stdout, NULL, _IONBF, 0);
#endif
  for (int index = 0; index < 10000; ++index) printf("line %d %f\n", index, index * 0.37);  // small-writes
}
