// Each line that a test names has a tag in a comment.
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <ucontext.h>

#define APART __attribute__((noipa))

APART void spin(long rounds);
__asm__(".text\n.type spin, @function\nspin: dec %rdi\n jnz spin\n ret\n.size spin, . - spin");

static inline __attribute__((always_inline)) int format(char* text, int number) {
  return sprintf(text, "%d", number);  // sprintf
}

APART void by_tail_call(long rounds) {
  spin(rounds);  // tail
}

APART void leaf(void) {
  spin(50);  // leaf
  __asm__ volatile("");
}

APART void tree(int depth) {
  if (depth == 0) leaf();  // bottom
  if (depth == 0) return;
  tree(depth - 1);  // left
  tree(depth - 1);  // right
  __asm__ volatile("");
}

static int cheaply(const void* one, const void* other) { return *(const int*)one - *(const int*)other; }
static int dearly(const void* one, const void* other) {
  spin(1000);
  return cheaply(one, other);
}

static void handle(int number) { spin(number * 1000); }

static ucontext_t main_context, side_context;
APART void visit_side(long rounds) {
  spin(rounds);
  swapcontext(&main_context, &side_context);
  __asm__ volatile("");
}
static void side(void) {
  for (;;) spin(100000), swapcontext(&side_context, &main_context);
}

APART void finish(int is_last) {
  spin(7000);
  if (is_last) exit(0);
}

int main(void) {
  static int numbers[2][200];
  static char stack[1 << 16];
  char text[32];
  for (int number = 0; number < 1000; ++number) {
    format(text, number);  // format
  }
  spin(100);   // short
  spin(9000);  // long
  by_tail_call(400);
  tree(6);

  for (int index = 0; index < 200; ++index) numbers[0][index] = numbers[1][index] = index * 7919 % 200;
  qsort(text, 0, 1, cheaply);
  qsort(numbers[0], 200, sizeof(int), cheaply);  // cheap sort
  qsort(numbers[1], 200, sizeof(int), dearly);   // dear sort

  sigaltstack(&(stack_t){stack, 0, sizeof stack}, NULL);
  sigaction(SIGUSR1, &(struct sigaction){.sa_handler = handle, .sa_flags = SA_ONSTACK}, NULL);
  raise(SIGWINCH);
  raise(SIGUSR1);  // raise

  getcontext(&side_context);
  side_context.uc_stack = (stack_t){malloc(1 << 16), 0, 1 << 16};
  makecontext(&side_context, side, 0);
  visit_side(1);
  visit_side(3000);  // second visit
  finish(0);
  finish(1);  // exit
}
