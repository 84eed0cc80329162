// An interpreter in which each step jumps to the next through a table of labels.

static volatile int sink;
static volatile unsigned char program[1001];

__attribute__((noinline)) void interpret(const volatile unsigned char* code) {
  static const void* const steps[] = {&&stop, &&add, &&shift, &&flip};
  goto* steps[*code++];
add:
  sink += 1;
  goto* steps[*code++];
shift:
  sink >>= 1;
  goto* steps[*code++];
flip:
  sink ^= 5;
  goto* steps[*code++];
stop:
  return;
}

int main(void) {
  for (int step = 0; step < 1000; ++step) program[step] = step % 10 < 6 ? 1 : step % 10 < 9 ? 2 : 3;
  interpret(program);
  return 0;
}
