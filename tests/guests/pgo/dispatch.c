// Each way of jumping that an export has to follow. `main` makes 1,000 rounds.

#include <stdio.h>
#include <stdlib.h>

#include "whittle.h"

#define APART __attribute__((noinline))

int use_twin(int value);

static volatile unsigned sink;
static volatile int rounds = 1000;
static int shared;

static inline __attribute__((always_inline)) void note(int value) {
  if (value % 4 == 0) {
    sink = value;  // inlined
  }
}

APART static int twin(int value) {
  if (value % 5 == 0) sink = 1;
  return value + 1;
}

APART static int often(int value) { return (value & 0xffff) * 3; }
APART static int seldom(int value) { return value * 5; }
static int (*volatile handlers[])(int) = {often, often, often, seldom};
static int (*volatile from_library)(int) = abs;

APART int two_switches(int value) {
  switch (value % 10) {
    case 0:
      sink += 3;
      break;
    case 1:
    case 2:
      sink ^= often(value);
      // fall through
    case 3:
      sink *= 7;  // falls in
      break;
    case 4:
      sink -= twin(value);
      break;
    case 5:
      sink >>= 1;
      break;
    case 9:
      sink |= 64;
      break;
    default:
      break;
  }
  switch (value % 7 + (value < 0 ? 7 : 0)) {
    case 0:
      return sink + 1;
    case 1:
      return sink ^ 9;
    case 2:
      return sink * 11;
    case 3:
      return sink & 0xff;
    case 4:
      return handlers[value % 4](value);
    case 7:
      abort();  // never
    default:
      return 0;
  }
}

APART int tail_call(int value) { return handlers[value % 4](value); }

APART int merged_calls(int value, int (*handler)(int)) {
  int result;
  if (value % 10 == 0) {
    sink = 2;
    result = handler(sink + 7);  // first of two
  } else {
    result = handler(sink * value);  // second of two
  }
  return result + 1;
}

APART void locked_before_label(int value) {
  if (__builtin_expect(value % 3 != 0, 1)) __atomic_fetch_add(&shared, 1, __ATOMIC_SEQ_CST);
  sink = value;
}

APART __attribute__((cold)) void complain(int value) { sink = value; }

APART int with_cold_part(int value) {
  if (value % 100 == 0) {
    complain(value);
    complain(sink + 1);
  }
  return sink + value;
}

int main(void) {
  unsigned total = 0;
  for (int round = 0; round < rounds; ++round) {
    if (round == 900) WHITTLE_REGION_BEGIN("end");
    total += two_switches(round);
    total += handlers[round % 4](round);  // indirect
    total += from_library(round);         // library
    total += tail_call(round);
    total += merged_calls(round % 100, handlers[0]);
    total += use_twin(round) + with_cold_part(round);
    locked_before_label(round);
    note(round), note(2 * round);  // two copies
  }
  WHITTLE_REGION_END();
  printf("%u %d\n", total, shared);
  return 0;
}
