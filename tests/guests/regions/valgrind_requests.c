// Marked for Valgrind alone, in the way that the argument names.

#include <string.h>
#include <valgrind/callgrind.h>

#include "spin.h"

// Valgrind has these from 3.22 on.
#define CACHEGRIND_REQUEST(number) \
  VALGRIND_DO_CLIENT_REQUEST_STMT(VG_USERREQ_TOOL_BASE('C', 'G') + (number), 0, 0, 0, 0, 0)

static void for_cachegrind(void) {
  CACHEGRIND_REQUEST(0);
  spin(1);
  CACHEGRIND_REQUEST(1);
}

static void toggling(void) {
  for (int turn = 0; turn < 2; ++turn) {
    CALLGRIND_TOGGLE_COLLECT;
    spin(2);
    CALLGRIND_TOGGLE_COLLECT;
    spin(100);
  }
}

static void dumping(const char* name, long thousands) {
  CALLGRIND_START_INSTRUMENTATION;
  spin(100);
  CALLGRIND_ZERO_STATS;
  spin(thousands);
  CALLGRIND_STOP_INSTRUMENTATION;
  CALLGRIND_DUMP_STATS_AT(name);
}

int main(int count, char** arguments) {
  const char* way = arguments[count - 1];
  spin(100);
  if (strcmp(way, "cachegrind") == 0) for_cachegrind();
  if (strcmp(way, "toggle") == 0) toggling();
  if (strcmp(way, "dump") == 0) {
    dumping("first", 3);
    dumping("second", 5);
  }
  spin(100);
  return (int)RUNNING_ON_VALGRIND;
}
