// Prints what calls of every kind have left in the unused part of the stack.
#include <stdio.h>

enum { words = 64 };

__attribute__((noipa)) static long leaf(long number) { return number + 1; }
static long (*volatile pointer)(long) = leaf;
__attribute__((noipa)) static long nested(long number) { return leaf(number) + pointer(number); }

__attribute__((noipa)) static unsigned long digest_of_stale_words(void) {
  unsigned long stale[words];
  __asm__ volatile("" : "=m"(stale));
  unsigned long digest = 0;
  for (int each = 0; each < words; ++each) digest = digest * 31 + stale[each];
  return digest;
}

int main(void) {
  unsigned long digest = 0;
  for (long round = 0; round < 1000; ++round) {
    digest += nested(round);
    digest = digest * 31 + digest_of_stale_words();
    if (round % 100 == 0) printf("%lx\n", digest);
  }
}
