// Cycles of tail calls, of which the call tree records the jump back as a call from somewhere else.

#define APART __attribute__((noinline))
#define TAIL __attribute__((musttail)) return

static volatile int sink;

// An interpreter: 750 times `add`, 250 times `mul`, and `end`.
typedef int (*Operation)(const unsigned char*);
extern Operation operations[];
APART int add(const unsigned char* code) {
  sink += 1;
  TAIL operations[code[1]](code + 1);
}
APART int mul(const unsigned char* code) {
  sink *= 3;
  TAIL operations[code[1]](code + 1);
}
APART int end(const unsigned char* code) { return *code; }
Operation operations[] = {add, mul, end};

// A cycle of direct jumps, entered through a pointer that has another target too.
APART int odd(int left);
APART int even(int left) {
  if (left == 0) return 1;
  sink += 2;
  TAIL odd(left - 1);
}
APART int odd(int left) {
  if (left == 0) return 0;
  sink -= 1;
  TAIL even(left - 1);
}
APART int plain(int left) { return left + sink; }
static int (*volatile counters[])(int) = {even, plain};

APART void enter_cycle_or_not(void) {
#pragma nounroll
  for (int round = 0; round < 200; ++round) sink = counters[round % 4 != 0](20);
}

static unsigned char program[1001];

int main(void) {
  for (int at = 0; at < 1000; ++at) program[at] = at % 4 == 3;
  program[1000] = 2;
  operations[program[0]](program);
  enter_cycle_or_not();
  return 0;
}
