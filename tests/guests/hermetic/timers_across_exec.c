// Sets two timers, execs, and prints after how many milliseconds each went off.
#define _GNU_SOURCE
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/time.h>
#include <sys/timerfd.h>
#include <time.h>
#include <unistd.h>

static long now_in_microseconds(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return (now.tv_sec * 1000000) + (now.tv_nsec / 1000);
}

static long milliseconds_since(long start) { return (now_in_microseconds() - start + 500) / 1000; }

int main(int count, char** arguments) {
  enum { timer = 50 };
  sigset_t alarm_only;
  sigemptyset(&alarm_only);
  sigaddset(&alarm_only, SIGALRM);
  if (count == 1) {
    sigprocmask(SIG_BLOCK, &alarm_only, NULL);
    dup2(timerfd_create(CLOCK_MONOTONIC, 0), timer);
    char start[32];
    snprintf(start, sizeof start, "%ld", now_in_microseconds());
    timerfd_settime(timer, 0, &(struct itimerspec){.it_value.tv_nsec = 200000000}, NULL);
    setitimer(ITIMER_REAL, &(struct itimerval){.it_value.tv_usec = 300000}, NULL);
    execl("/proc/self/exe", "timers", start, NULL);
    return 1;
  }
  long times = 0;
  if (read(timer, &times, sizeof times) != sizeof times) return 1;
  printf("timerfd %ld\n", milliseconds_since(atol(arguments[1])));
  sigwaitinfo(&alarm_only, NULL);
  printf("itimer %ld\n", milliseconds_since(atol(arguments[1])));
}
