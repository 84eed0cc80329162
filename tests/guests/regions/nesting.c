// Named regions within each other and within themselves, and an end too many.

#include <whittle.h>

#include "spin.h"

APART void inner(void) {
  WHITTLE_REGION_BEGIN("inner");
  spin(2);
  WHITTLE_REGION_END();
}

APART void descend(int depth) {
  WHITTLE_REGION_BEGIN("recursive");
  spin(1);
  if (depth > 1) descend(depth - 1);
  WHITTLE_REGION_END();
}

APART void outer(void) {
  WHITTLE_REGION_BEGIN("around");
  spin(10);
  inner();
  inner();
  WHITTLE_REGION_END();
}

int main(void) {
  outer();
  inner();
  descend(5);
  WHITTLE_REGION_END();
  WHITTLE_REGION_BEGIN("unended");
  spin(3);
  return 0;
}
