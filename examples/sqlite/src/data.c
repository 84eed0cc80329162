#include "data.h"

#include <stdint.h>
#include <string.h>

static uint64_t random_state;

void restart_random(void) { random_state = 1; }

int random_below(int limit) {
  random_state = random_state * 6364136223846793005U + 1442695040888963407U;  // Knuth's MMIX generator
  return (int)((random_state >> 33) % (uint64_t)limit);
}

int code_limit(int rows) { return 2 << (31 - __builtin_clz((unsigned)rows)); }

int tracking_code(int row, int rows) {
  // Each step can be undone below a power of two, so no two rows collide.
  const unsigned mask = (unsigned)code_limit(rows) - 1;
  unsigned code = ((unsigned)row * 0x9e3779b1U) & mask;
  code ^= code >> 5;
  return (int)((code * 0x85ebca6bU) & mask);
}

const char* address(int number) {
  static const char* const parts[][8] = {
      {"north ", "south ", "east ", "west ", "upper ", "lower ", "old ", "new "},
      {"harbour, ", "market, ", "bridge, ", "castle, ", "meadow, ", "station, ", "forest, ", "valley, "},
      {"mill ", "church ", "orchard ", "willow ", "quarry ", "school ", "garden ", "ferry "},
      {"lane ", "road ", "street ", "close ", "avenue ", "row ", "square ", "terrace "},
  };
  static char text[64];
  char* end = text;
  for (int part = 0; part < 4; ++part) end = stpcpy(end, parts[part][(number >> (9 - 3 * part)) & 7]);
  for (int house = (number >> 12) + 1; house > 0; house /= 10) *end++ = (char)('0' + house % 10);
  *end = '\0';
  return text;
}
