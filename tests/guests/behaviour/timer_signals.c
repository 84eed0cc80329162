// Signals land all over a loop, and its registers and count survive.
#include "guest.h"

static volatile int ticks;

static void tick(int signal, siginfo_t* info, void* context) {
  CHECK(signal == SIGALRM && info->si_signo == SIGALRM && context != NULL);
  volatile long double scratch = ticks++;
  scratch = scratch / 3;
}

int main(void) {
  on_signal(SIGALRM, tick, 0);
  tick_every(200);
  double sum = 0;
  for (int round = 0; round < 20000; ++round) {
    spin(5000);
    sum += round;
  }
  CHECK(ticks > 0 && sum == 19999.0 * 10000);
}
