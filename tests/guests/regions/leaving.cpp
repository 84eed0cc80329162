// Every way out of a function, three times each, with 100,000 instructions outside after each.

#include <whittle.h>

#include <csetjmp>
#include <initializer_list>

#include "spin.h"

static std::jmp_buf way_back;
static volatile int calls;

APART static void finish() { spin(2); }

extern "C" {
APART void tail_calls() {
  spin(1);
  finish();
}

APART void throws() {
  spin(3);
  throw 1;
}

APART void catches() {
  try {
    throws();
  } catch (int) {
    spin(4);
  }
}

APART void jumps() {
  spin(5);
  std::longjmp(way_back, 1);
}

APART void recurses(int depth) {
  if (depth > 1) recurses(depth - 1);
  spin(1);
  calls = calls + 1;
}
}

APART static void guarded() {
  const whittle::Region region("guarded");
  spin(6);
  throw 1;
}

int main() {
  for (void (*volatile action)() : {tail_calls, throws, catches, jumps, guarded, +[] { recurses(7); }}) {
    for (volatile int turn = 0; turn < 3; turn = turn + 1) {
      try {
        if (setjmp(way_back) == 0) action();
      } catch (int) {
        calls = 0;
      }
      spin(100);
    }
  }
}
