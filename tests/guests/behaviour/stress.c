// Threads, signals and forks, all at once.
#include "guest.h"

static void tick(int signal, siginfo_t* info, void* context) { CHECK(signal == info->si_signo && context != NULL); }

static void* work(void* unused) {
  for (int round = 0; round < 4; ++round) {
    const pid_t child = fork();
    spin(20000);
    if (child == 0) _exit(3);
    kill(getpid(), SIGUSR1);
    free(malloc(1 << 20));
    CHECK(WEXITSTATUS(status_of(child)) == 3);
  }
  return unused;
}

int main(void) {
  on_signal(SIGALRM, tick, SA_RESTART);
  on_signal(SIGUSR1, tick, 0);
  on_signal(SIGCHLD, tick, SA_RESTART);
  tick_every(300);
  pthread_t threads[3];
  for (int index = 0; index < 3; ++index) CHECK(pthread_create(&threads[index], NULL, work, NULL) == 0);
  for (int index = 0; index < 3; ++index) pthread_join(threads[index], NULL);
}
