#include "planted.h"

// With a plain 1, the compiler makes the second test without a branch.
#ifndef ONE
#define ONE unknown(1)
#endif

struct Record {
  char name[8];
  int is_wanted;
} records[1000];

APART long count_wanted(const char* name) {
  long found = 0;
  for (const struct Record* record = records; record != records + 1000; ++record) {
#ifdef MENDED
    if (record->is_wanted && strcmp(record->name, name) == 0) found += ONE;
#else
    if (strcmp(record->name, name) == 0 && record->is_wanted) found += ONE;  // test-order
#endif
  }
  return found;
}

int main(void) {
  for (int index = 0; index < 1000; ++index) {
    strcpy(records[index].name, index % 50 == 1 ? "other" : "usual");
    records[index].is_wanted = index % 20 == 0;
  }
  long found = 0;
  for (int round = 0; round < 100; ++round) found += count_wanted((const char*)unknown((long)"usual"));
  printf("%ld\n", found);
}
