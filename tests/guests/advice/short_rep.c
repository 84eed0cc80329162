#include "planted.h"

char source[64] = "some bytes to copy", target[64];

static inline __attribute__((always_inline)) void copy(char* to, const char* from, size_t size) {
#ifdef MENDED
  __builtin_memcpy(to, from, size);
#else
  __asm__ volatile("rep movsb" : "+D"(to), "+S"(from), "+c"(size) : : "memory");  // short-rep
#endif
}

int main(void) {
  for (long index = 0; index < many; ++index) copy((char*)unknown((long)target), source, 4);
  puts(target);
}
