#include "planted.h"

// Keeps the compiler from making a table or a tree of the tests.
#define IN_TURN(test)     \
  ({                      \
    __asm__ volatile(""); \
    test;                 \
  })

char text[1000];
long lines, tabs, quotes, spaces, others;

APART void classify(long line, long tab, long quote) {
  for (const char* next = text; next != text + sizeof text; ++next) {
    const long letter = (unsigned char)*next;
#ifdef MENDED
    if (letter == ' ') {
      spaces += unknown(4);
      continue;
    }
#endif
    if (IN_TURN(letter == '\n')) {
      lines += unknown(line);
    } else if (IN_TURN(letter == '\t')) {
      tabs += unknown(tab);
    } else if (IN_TURN(letter == '"')) {
      quotes += unknown(quote);
    } else if (IN_TURN(letter == ' ')) {  // test-order
      spaces += unknown(4);
    } else {
      others += unknown(5);
    }
  }
}

int main(void) {
  for (int index = 0; index < 1000; ++index) text[index] = index % 25 == 0 ? "\n\t\"x"[index % 4] : ' ';
  for (int round = 0; round < 100; ++round) classify(1, 2, 3);
  printf("%ld\n", lines + tabs + quotes + spaces + others);
}
