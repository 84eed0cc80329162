// Every kind of timer goes off, in a thread that waits and in one that is busy. It runs natively too.
#define _GNU_SOURCE
#include <poll.h>
#include <sys/timerfd.h>

#include "../behaviour/guest.h"

static volatile int times;
static volatile int taker;
static volatile int value;

static void handle(int signal, siginfo_t* info, void* context) {
  CHECK(signal == info->si_signo && context != NULL);
  taker = gettid();
  value = info->si_code == SI_TIMER ? info->si_value.sival_int : 0;
  ++times;
}

static void spin_until(int wanted) {
  for (times = 0; times < wanted;) spin(1000);
}

static void check_interval_timers(void) {
  const int signals[] = {[ITIMER_REAL] = SIGALRM, [ITIMER_VIRTUAL] = SIGVTALRM, [ITIMER_PROF] = SIGPROF};
  for (int which = 0; which < 3; ++which) {
    on_signal(signals[which], handle, 0);
    CHECK(setitimer(which, &(struct itimerval){{0, 5000}, {0, 5000}}, NULL) == 0);
    spin_until(3);
    struct itimerval old;
    CHECK(setitimer(which, &(struct itimerval){{0, 0}, {0, 0}}, &old) == 0 && old.it_interval.tv_usec == 5000);
  }
  CHECK(alarm(100) == 0 && alarm(0) == 100);
}

static void* set_alarm(void* unused) {
  ualarm(10000, 0);
  usleep(100000);
  return unused;
}

static void check_that_the_first_thread_takes_the_signal(void) {
  pthread_t thread;
  CHECK(pthread_create(&thread, NULL, set_alarm, NULL) == 0);
  CHECK(sleep(5) != 0 && taker == getpid() && pthread_join(thread, NULL) == 0);
}

static void check_posix_timer(clockid_t clock) {
  timer_t timer;
  struct itimerspec setting = {0};
  on_signal(SIGUSR1, handle, 0);
  CHECK(timer_create(clock, &(struct sigevent){.sigev_signo = SIGUSR1, .sigev_value.sival_int = 42}, &timer) == 0);
  CHECK(clock_gettime(clock, &setting.it_value) == 0);
  setting.it_interval.tv_nsec = 5000000;
  CHECK(timer_settime(timer, TIMER_ABSTIME, &setting, NULL) == 0);
  spin_until(2);
  CHECK(value == 42 && timer_gettime(timer, &setting) == 0 && setting.it_value.tv_nsec <= 5000000);
  CHECK(timer_delete(timer) == 0);
}

static void check_descriptor(void) {
  const int timer = timerfd_create(CLOCK_MONOTONIC, 0);
  long expiries = 0;
  CHECK(timerfd_settime(timer, 0, &(struct itimerspec){{0, 10000000}, {0, 10000000}}, NULL) == 0);
  CHECK(read(timer, &expiries, sizeof expiries) == sizeof expiries && expiries >= 1);
  usleep(55000);
  CHECK(read(timer, &expiries, sizeof expiries) == sizeof expiries && expiries >= 5);
  CHECK(poll(&(struct pollfd){timer, POLLIN, 0}, 1, 1000) == 1);
  CHECK(timerfd_settime(timer, 0, &(struct itimerspec){{0, 0}, {0, 0}}, NULL) == 0);
  CHECK(poll(&(struct pollfd){timer, POLLIN, 0}, 1, 30) == 0);
}

static void check_descriptor_in_two_processes(void) {
  const struct itimerspec soon = {{0, 0}, {0, 20000000}};
  struct pollfd timer = {timerfd_create(CLOCK_MONOTONIC, 0), POLLIN, 0};
  long expiries = 0;
  pid_t child = fork();
  if (child == 0) _exit(timerfd_settime(timer.fd, 0, &soon, NULL));
  CHECK(poll(&timer, 1, 9000) == 1 && status_of(child) == 0);
  CHECK(read(timer.fd, &expiries, sizeof expiries) == sizeof expiries && expiries == 1);

  CHECK(timerfd_settime(timer.fd, 0, &soon, NULL) == 0);
  child = fork();
  if (child == 0) _exit(poll(&timer, 1, 9000) != 1);
  CHECK(close(timer.fd) == 0 && status_of(child) == 0);
}

int main(int count, char** words) {
  if (count > 1) return pause();
  check_interval_timers();
  check_that_the_first_thread_takes_the_signal();
  check_posix_timer(CLOCK_REALTIME);
  check_posix_timer(CLOCK_THREAD_CPUTIME_ID);
  check_descriptor();
  check_descriptor_in_two_processes();

  const pid_t child = fork();
  if (child == 0) {
    ualarm(50000, 0);
    execl(words[0], words[0], "after exec", NULL);
  }
  CHECK(status_of(child) == SIGALRM);
}
