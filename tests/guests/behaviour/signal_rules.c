// Masks, alternate stacks, restarted calls and siglongjmp.
#include "guest.h"

static char alternate[1 << 16];
static sigjmp_buf escape;
static volatile int handled;
static int channel[2];

static void note(int signal, siginfo_t* info, void* context) {
  sigset_t now;
  sigprocmask(SIG_BLOCK, NULL, &now);
  CHECK(sigismember(&now, signal) && info != NULL && context != NULL);
  ++handled;
  spin(10);
}

static void feed(int signal, siginfo_t* info, void* context) {
  note(signal, info, context);
  CHECK(write(channel[1], "x", 1) == 1);
}

static void leave(int signal, siginfo_t* info, void* context) {
  stack_t stack;
  sigaltstack(NULL, &stack);
  CHECK((char*)&stack > alternate && (char*)&stack < alternate + sizeof alternate && stack.ss_flags == SS_ONSTACK);
  note(signal, info, context);
  siglongjmp(escape, 1);
}

static int overflow(volatile const char* above) {
  volatile char frame[1000] = {1};
  return *above == 2 ? 0 : overflow(frame) + frame[5];
}

static void masks(void) {
  sigset_t blocked;
  sigset_t pending;
  sigemptyset(&blocked);
  sigaddset(&blocked, SIGUSR1);
  sigaddset(&blocked, SIGSEGV);
  on_signal(SIGUSR1, note, SA_RESETHAND);
  on_signal(SIGSEGV, note, 0);
  sigprocmask(SIG_BLOCK, &blocked, NULL);
  raise(SIGUSR1);
  raise(SIGSEGV);
  CHECK(handled == 0 && sigpending(&pending) == 0 && sigismember(&pending, SIGUSR1) && sigismember(&pending, SIGSEGV));
  sigdelset(&pending, SIGUSR1);
  CHECK(sigsuspend(&pending) == -1 && handled == 1 && signal(SIGUSR1, SIG_DFL) == SIG_DFL);
  sigprocmask(SIG_UNBLOCK, &blocked, &pending);
  CHECK(handled == 2 && sigismember(&pending, SIGUSR1));
}

static void restarts(void) {
  char byte = 0;
  CHECK(pipe(channel) == 0);
  on_signal(SIGALRM, feed, SA_RESTART);
  ualarm(20000, 0);
  CHECK(read(channel[0], &byte, 1) == 1);
  on_signal(SIGALRM, note, 0);
  ualarm(300000, 0);
  CHECK(read(channel[0], &byte, 1) == -1 && errno == EINTR);
}

int main(void) {
  masks();
  restarts();
  const stack_t stack = {alternate, 0, sizeof alternate};
  sigaltstack(&stack, NULL);
  on_signal(SIGSEGV, leave, SA_ONSTACK);
  for (volatile int round = 0; round < 3; ++round) {
    if (sigsetjmp(escape, 1) == 0) overflow("");
  }
  CHECK(handled == 7);
}
