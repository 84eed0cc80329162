// Prints how many nanoseconds pass in a loop, and in each way of waiting 20 ms.

#include <poll.h>
#include <semaphore.h>
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <sys/epoll.h>
#include <sys/select.h>
#include <sys/signalfd.h>
#include <sys/time.h>
#include <sys/timerfd.h>
#include <time.h>
#include <unistd.h>

enum { milliseconds = 20, nanoseconds = milliseconds * 1000000, second = 1000000000 };

static int64_t now(clockid_t clock) {
  struct timespec time;
  clock_gettime(clock, &time);
  return (time.tv_sec * second) + time.tv_nsec;
}

static struct timespec deadline(clockid_t clock) {
  const int64_t end = now(clock) + nanoseconds;
  return (struct timespec){end / second, end % second};
}

static void lap(const char* name) {
  static int64_t start;
  if (name != NULL) printf("%s %ld\n", name, now(CLOCK_MONOTONIC) - start);
  start = now(CLOCK_MONOTONIC);
}

static void wait_for_lengths(void) {
  usleep(milliseconds * 1000);
  lap("usleep");
  poll(NULL, 0, milliseconds);
  lap("poll");
  select(0, NULL, NULL, NULL, &(struct timeval){0, milliseconds * 1000L});
  lap("select");
  epoll_wait(epoll_create1(0), &(struct epoll_event){0}, 1, milliseconds);
  lap("epoll_wait");
}

static void wait_for_deadlines(void) {
  struct timespec end = deadline(CLOCK_MONOTONIC);
  clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &end, NULL);
  lap("clock_nanosleep");
  sem_t never;
  sem_init(&never, 0, 0);
  end = deadline(CLOCK_REALTIME);
  sem_timedwait(&never, &end);
  lap("sem_timedwait");
  const int timer = timerfd_create(CLOCK_REALTIME, 0);
  timerfd_settime(timer, TFD_TIMER_ABSTIME, &(struct itimerspec){.it_value = deadline(CLOCK_REALTIME)}, NULL);
  uint64_t expiries[2];
  if (read(timer, expiries, sizeof expiries) > 0) lap("timerfd");
  timerfd_settime(timer, 0, &(struct itimerspec){.it_value = {0, nanoseconds}}, NULL);
  poll(&(struct pollfd){timer, POLLIN, 0}, 1, -1);
  lap("unread-timerfd");
}

static void wait_for_alarms(void) {
  const struct itimerval once = {.it_value = {0, milliseconds * 1000L}};
  sigset_t alarm;
  sigemptyset(&alarm);
  sigaddset(&alarm, SIGALRM);
  sigprocmask(SIG_BLOCK, &alarm, NULL);
  setitimer(ITIMER_REAL, &once, NULL);
  sigwaitinfo(&alarm, NULL);
  lap("sigwaitinfo");
  setitimer(ITIMER_REAL, &once, NULL);
  struct signalfd_siginfo info;
  if (read(signalfd(-1, &alarm, 0), &info, sizeof info) > 0) lap("signalfd");
}

int main(void) {
  lap(NULL);
  long turns = nanoseconds / 2;
  __asm__ volatile("1: dec %0; jg 1b" : "+r"(turns));
  lap("loop");
  wait_for_lengths();
  wait_for_deadlines();
  wait_for_alarms();
  return 0;
}
