#include "planted.h"

int main(void) {
  long* items = NULL;
  long capacity = 0;
  for (long length = 0; length < 10000; ++length) {
    if (length == capacity) {
#ifdef MENDED
      capacity = capacity * 2 + 1;
#else
      capacity += unknown(1);
#endif
      long* const larger = realloc(items, capacity * sizeof *items);  // realloc-steps
      if (larger == NULL) abort();
      items = larger;
    }
    items[length] = length;
  }
  printf("%ld\n", items[unknown(9999)]);
}
