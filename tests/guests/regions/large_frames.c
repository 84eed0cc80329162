// Recursion through a frame of any size, and a call site that is used again after a longjmp has left its callee.
#include <setjmp.h>

#include "spin.h"

#ifndef FRAME_BYTES
#define FRAME_BYTES 64
#endif

static jmp_buf way_back;
APART void outer(int depth);

APART void inner(int depth) {
  volatile char room[FRAME_BYTES];
  room[0] = 0;
  outer(depth - 1);
  spin(1 + room[0]);
}

APART void outer(int depth) {
  if (depth < 0) longjmp(way_back, 1);
  if (depth > 0) inner(depth);
  spin(2);
}

APART void harmless(int depth) { spin(100 - depth); }

int main(void) {
  outer(3);
  static void (*volatile const callees[])(int) = {outer, harmless};
  for (volatile int each = 0; each < 2; ++each) {
    if (setjmp(way_back) == 0) callees[each](-1);
  }
  return 0;
}
