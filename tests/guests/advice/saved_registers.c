#include "planted.h"

struct List {
  long* items;
  long length, capacity;
};

APART static void grow(struct List* list) {
  list->capacity = list->capacity * 2 + 64;
  long* const larger = realloc(list->items, list->capacity * sizeof(long));
  if (larger == NULL) abort();
  list->items = larger;
}

#ifdef MENDED
APART static void grow_and_add(struct List* list, long first, long second) {
  grow(list);
  list->items[list->length++] = first;
  list->items[list->length++] = second;
}
#endif

APART void add(struct List* list, long first, long second) {  // saved-registers
#ifdef MENDED
  if (list->length + 2 > list->capacity) return grow_and_add(list, first, second);
#else
  if (list->length + 2 > list->capacity) grow(list);
#endif
  list->items[list->length++] = first;
  list->items[list->length++] = second;
}

int main(void) {
  struct List list = {0};
  for (long index = 0; index < many; ++index) add(&list, index, unknown(3));
  printf("%ld\n", list.items[many]);
}
