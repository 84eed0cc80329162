// Functions, named regions and dumps whose names have parts in common. With INLINED, one function has a copy in main.

#include <valgrind/callgrind.h>
#include <whittle.h>

#include <initializer_list>

#include "spin.h"

struct Number {};

// An instruction after the call keeps it from becoming a jump.
#define SPINS(thousands) \
  {                      \
    spin(thousands);     \
    asm volatile("nop"); \
  }

namespace json {
APART void read_word(const char*) SPINS(1);
APART void read_word(const char*, int) SPINS(2);
APART void read_list() {
  spin(4);
  read_word("");
  asm volatile("nop");
}
#ifdef INLINED
static inline __attribute__((always_inline)) void read_space() SPINS(512);
#endif
}  // namespace json

APART void operator*(Number, Number) SPINS(8);
APART void operator+(Number, Number) SPINS(16);

int main() {
  json::read_list();
  json::read_word("", 0);
#ifdef INLINED
  json::read_space();
#endif
  Number{} * Number{};
  Number{} + Number{};
  delete new volatile int;
  for (const char* name : {"step one", "step two", "other"}) {
    whittle::Region region(name);
    spin(32);
  }
  CALLGRIND_DUMP_STATS_AT("all so far");
  spin(64);
  CALLGRIND_DUMP_STATS_AT("last part");
}
