// Functions that share their thread with a signal handler or a coroutine, on stacks above and below their own.

#include <setjmp.h>
#include <signal.h>
#include <stddef.h>
#include <ucontext.h>

#include "spin.h"

enum { stack_bytes = 1 << 16 };
static sigjmp_buf way_back;
static ucontext_t caller, coroutine;

APART void escapes(void) {
  spin(4);
  siglongjmp(way_back, 1);
}

static void on_signal(int number) {
  if (number == SIGUSR2) escapes();
  if (signal(SIGHUP, SIG_IGN) != SIG_ERR) spin(1);
}

APART void interrupted(void) {
  raise(SIGUSR1);
  spin(2);
}

static void handle_signals_on(stack_t stack) {
  sigaltstack(&stack, NULL);
  interrupted();
  if (sigsetjmp(way_back, 1) == 0) raise(SIGUSR2);
  spin(100);
}

APART void yields(void) {
  spin(20);
  swapcontext(&coroutine, &caller);
  spin(10);
}

APART void resumes(void) {
  swapcontext(&caller, &coroutine);
  spin(3);
}

int main(void) {
  static char below[stack_bytes];
  char above[stack_bytes];
  const struct sigaction action = {.sa_handler = on_signal, .sa_flags = SA_ONSTACK};
  sigaction(SIGUSR1, &action, NULL);
  sigaction(SIGUSR2, &action, NULL);
  handle_signals_on((stack_t){.ss_sp = below, .ss_size = stack_bytes});
  handle_signals_on((stack_t){.ss_sp = above, .ss_size = stack_bytes});
  sigaltstack(&(stack_t){.ss_flags = SS_DISABLE}, NULL);

  getcontext(&coroutine);
  coroutine.uc_stack = (stack_t){.ss_sp = below, .ss_size = stack_bytes};
  coroutine.uc_link = &caller;
  makecontext(&coroutine, yields, 0);
  resumes();
  spin(100);
  swapcontext(&caller, &coroutine);
  spin(200);
  return 0;
}
