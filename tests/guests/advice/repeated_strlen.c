#include "planted.h"

APART void flip(char* text) {
#ifdef MENDED
  const size_t length = strlen(text);
  for (size_t index = 0; index < length; ++index) text[index] ^= 1;
#else
  for (size_t index = 0; index < strlen(text); ++index) text[index] ^= 1;  // repeated-strlen
#endif
}

int main(void) {
  static char text[500];
  memset(text, 'x', sizeof text - 1);
  for (int round = 0; round < 51; ++round) flip(text);
  puts(text);
}
