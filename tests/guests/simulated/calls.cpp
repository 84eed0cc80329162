// Each way to enter and leave a function. Built at -O2, so that calls at the end of a function are jumps.
#include <ucontext.h>
#include <unistd.h>

#include <csetjmp>
#include <csignal>
#include <thread>

#define FUNCTION extern "C" [[gnu::noinline, gnu::noipa]] void

namespace {
volatile int effect;
std::jmp_buf escape;
ucontext_t scheduler;
ucontext_t coroutine;
char coroutine_stack[1 << 16];
char signal_stack[1 << 16];
}  // namespace

FUNCTION leaf() { effect = 1; }
FUNCTION recurse(int depth) {
  depth == 0 ? leaf() : recurse(depth - 1);
  effect = 1;
}

FUNCTION pong(int rounds);
FUNCTION ping(int rounds) {
  if (rounds != 0) pong(rounds - 1);
}
FUNCTION pong(int rounds) { ping(rounds); }

FUNCTION through_plt() {
  for (int round = 0; round < 3; ++round) effect = static_cast<int>(getuid());
}

FUNCTION thrower() { throw 1; }
FUNCTION catcher() {
  try {
    thrower();
  } catch (int) {
    leaf();
  }
  effect = 1;
}

FUNCTION jumper() { std::longjmp(escape, 1); }
FUNCTION lander() {
  if (setjmp(escape) == 0) jumper();
  leaf();
  effect = 1;
}

FUNCTION handler(int /*signal*/) { leaf(); }
FUNCTION signalled() {
  const stack_t stack{signal_stack, 0, sizeof signal_stack};
  sigaltstack(&stack, nullptr);
  struct sigaction action{};
  action.sa_handler = handler;
  action.sa_flags = SA_ONSTACK;
  sigaction(SIGUSR1, &action, nullptr);
  raise(SIGUSR1);
  leaf();
  effect = 1;
}

FUNCTION in_coroutine() {
  for (;;) {
    leaf();
    swapcontext(&coroutine, &scheduler);
  }
}
FUNCTION switcher() {
  getcontext(&coroutine);
  coroutine.uc_stack = {coroutine_stack, 0, sizeof coroutine_stack};
  makecontext(&coroutine, in_coroutine, 0);
  for (int round = 0; round < 5; ++round) {
    swapcontext(&scheduler, &coroutine);
    leaf();
  }
  effect = 1;
}

FUNCTION in_thread() {
  leaf();
  effect = 1;
}

int main() {
  recurse(3);
  ping(1000);
  through_plt();
  catcher();
  lander();
  signalled();
  switcher();
  for (int round = 0; round < 2; ++round) std::thread(in_thread).join();
  return effect - 1;
}
