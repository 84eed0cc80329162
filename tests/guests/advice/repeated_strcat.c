#include "planted.h"

int main(void) {
  char text[4000];
  const char* const word = (const char*)unknown((long)"abc");
  for (int round = 0; round < 20; ++round) {
    text[0] = 0;
#ifdef MENDED
    char* end = text;
    for (long index = 0; index < 500; ++index) end = stpcpy(end, word);
#else
    for (long index = 0; index < 500; ++index) strcat(text, word);  // repeated-strlen
#endif
    puts(text);
  }
}
