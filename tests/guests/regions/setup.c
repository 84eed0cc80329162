// Set-up of the size that the argument gives, and then the same work marked in every way.

#include <stdlib.h>
#include <whittle.h>

#include "spin.h"

APART void work(void) { spin(7); }
APART void idle(void) { spin(1); }
static inline void inlined(void) { spin(atoi("0") + 1); }

int main(int count, char** arguments) {
  spin(atoi(arguments[count - 1]));
  inlined();
  WHITTLE_START();
  WHITTLE_REGION_BEGIN("named");
  work();
  WHITTLE_REGION_END();
  WHITTLE_STOP();
  spin(100);
  return 0;
}
