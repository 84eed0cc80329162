// Code that resembles a fault and is none. The tag of a line is a kind of finding that it must not get.
#include <unistd.h>

#include "planted.h"

struct Item {
  long key;
  struct Item* detail;
} items[1000];
char line[64];

APART void next_line(long number) { snprintf(line, sizeof line, "%ld", number); }

APART long measure_lines(void) {
  long sum = 0;
  for (long number = 0; number < 5000; ++number) {
    next_line(number);
    sum += strlen(line);  // repeated-strlen
  }
  return sum;
}

APART long measure_buffer(char* buffer) {
  long sum = 0;
  for (long number = 0; number < 5000; ++number) {
    snprintf(buffer, 32, "%ld", number);
    sum += strlen(buffer);  // repeated-strlen
  }
  return sum;
}

APART long measure_file(void) {
  FILE* const file = tmpfile();
  for (int number = 0; number < 5000; ++number) fprintf(file, "%d\n", number);
  fseek(file, 0, SEEK_SET);
  char* text = NULL;
  size_t room = 0;
  long sum = 0;
  while (getline(&text, &room, file) > 0) sum += strlen(text);  // repeated-strlen
  return sum;
}

APART void flush_nothing(void) {
  for (int index = 0; index < 900; ++index) fflush(stdout);  // small-writes
}

APART void copy_little(char* to) {
  for (int index = 0; index < 5000; ++index) memcpy(to, line, unknown(5));  // tiny-function
}

APART long count_detailed(void) {
  long found = 0;
  for (const struct Item* item = items; item != items + 1000; ++item) {
    if (item->detail != NULL && item->detail->key == 7) found += unknown(1);  // test-order
  }
  return found;
}

APART long depth_of(const struct Item* item, long rest) {  // saved-registers
  return rest == 0 ? item->key : depth_of(item->detail, rest - 1) * item->key + rest;
}

APART long keep_blocks(void) {
  static char* blocks[2000];
  for (int index = 0; index < 2000; ++index) blocks[index] = malloc(24);  // short-lived-allocations
  return blocks[unknown(5)] != NULL;
}

APART long move_blocks(void) {
  static char from[4096], to[4096];
  FILE* const sink = fopen("/dev/null", "w");
  for (int index = 0; index < 1000; ++index) {
    memcpy(to, from, unknown(sizeof to));                           // small-copies
    if (write(fileno(sink), to, unknown(sizeof to)) < 0) return 1;  // small-writes
  }
  return 0;
}

int main(void) {
  char buffer[32];
  for (int index = 0; index < 1000; ++index)
    items[index] = (struct Item){index, index == 900 ? NULL : &items[index + 1]};
  items[999].detail = NULL;
  long sum = measure_lines() + measure_file() + measure_buffer(buffer) + keep_blocks() + move_blocks();
  flush_nothing();
  copy_little(buffer);
  for (int round = 0; round < 100; ++round) sum += count_detailed() + depth_of(items, unknown(200));
  printf("%ld\n", sum);
}
