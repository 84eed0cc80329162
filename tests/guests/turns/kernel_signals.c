// Signals that the kernel sends of its own accord come at once. It runs natively too.
#define _GNU_SOURCE
#include <poll.h>
#include <sys/prctl.h>

#include "../behaviour/guest.h"

static volatile int times;

static void handle(int signal, siginfo_t* info, void* context) {
  CHECK(signal == info->si_signo && context != NULL);
  ++times;
}

/// A chain of processes holds a pipe open, and each has asked for `signal` when its parent ends.
static void check_death_signal(int signal) {
  int ends[2];
  char byte = 0;
  CHECK(pipe(ends) == 0);
  const pid_t first = fork();
  if (first == 0) {
    for (int depth = 0; depth < 2 && fork() == 0; ++depth) {
      CHECK(prctl(PR_SET_PDEATHSIG, signal) == 0);
      if (depth == 1) CHECK(write(ends[1], "", 1) == 1);
    }
    pause();
  }
  CHECK(close(ends[1]) == 0 && read(ends[0], &byte, 1) == 1);
  CHECK(kill(first, SIGHUP) == 0);
  CHECK(poll(&(struct pollfd){ends[0], POLLIN, 0}, 1, 9000) == 1 && status_of(first) != 0);
}

static void check_death_signal_of_orphan(void) {
  int ends[2];
  CHECK(pipe(ends) == 0);
  const pid_t adopter = fork();
  if (adopter == 0) {
    CHECK(prctl(PR_SET_CHILD_SUBREAPER, 1) == 0);
    const pid_t own = getpid();
    char byte = 0;
    int ready[2];
    CHECK(pipe(ready) == 0);
    if (fork() != 0) _exit(read(ready[0], &byte, 1) != 1);
    if (fork() != 0) _exit(0);
    while (getppid() != own) usleep(1000);
    _exit(prctl(PR_SET_PDEATHSIG, SIGTERM) + write(ready[1], "", 1) + pause());
  }
  CHECK(close(ends[1]) == 0 && poll(&(struct pollfd){ends[0], POLLIN, 0}, 1, 9000) == 1 && status_of(adopter) == 0);
}

static void check_io_signal(void) {
  int ends[2];
  on_signal(SIGIO, handle, 0);
  CHECK(pipe(ends) == 0 && fcntl(ends[0], F_SETOWN, getpid()) == 0 && fcntl(ends[0], F_SETFL, O_ASYNC) == 0);
  const pid_t child = fork();
  if (child == 0) _exit(usleep(50000) + write(ends[1], "", 1) + pause());
  CHECK(sleep(9) != 0 && times == 1 && kill(child, SIGTERM) == 0 && status_of(child) == SIGTERM);
}

int main(int count, char** words) {
  CHECK(count == 2);
  check_death_signal(atoi(words[1]));
  check_death_signal_of_orphan();
  check_io_signal();
}
