// Each guest here has one fault, on the line that is tagged with its kind, and no longer has it under -DMENDED.
// Both builds must print the same.

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#ifdef __clang__
#define APART __attribute__((noinline))
#else
#define APART __attribute__((noipa))
#endif

enum { many = 100000 };

/// The compiler cannot see through this.
static inline long unknown(long value) {
  __asm__ volatile("" : "+r"(value));
  return value;
}
