// Has a static function with the name of one in dispatch.c.

static volatile int sink;

__attribute__((noinline)) static int twin(int value) {
  for (int step = 0; step < value % 3; ++step) sink = step;
  return value + 2;
}

int use_twin(int value) { return twin(value) + 1; }
