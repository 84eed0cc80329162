// Sets each kind of timer to 100 s, runs two million instructions, and prints the microseconds that have gone.
#define _GNU_SOURCE
#include <sys/timerfd.h>

#include "../behaviour/guest.h"

static void show(const char* way, long seconds, long microseconds) {
  printf("%s %ld\n", way, ((100 - seconds) * 1000000) - microseconds);
}

static void show_precise(const char* way, const struct itimerspec* left) {
  show(way, left->it_value.tv_sec, left->it_value.tv_nsec / 1000);
}

int main(void) {
  const struct itimerspec setting = {.it_value = {100, 0}};
  const int descriptor = timerfd_create(CLOCK_MONOTONIC, 0);
  timer_t timer = NULL;
  CHECK(timer_create(CLOCK_REALTIME, &(struct sigevent){.sigev_notify = SIGEV_NONE}, &timer) == 0);
  alarm(100);
  CHECK(timer_settime(timer, 0, &setting, NULL) == 0 && timerfd_settime(descriptor, 0, &setting, NULL) == 0);
  spin(1000000);

  struct itimerval coarse[2];
  struct itimerspec precise[4];
  CHECK(getitimer(ITIMER_REAL, &coarse[0]) == 0 && setitimer(ITIMER_REAL, &(struct itimerval){0}, &coarse[1]) == 0);
  CHECK(timer_gettime(timer, &precise[0]) == 0 && timer_settime(timer, 0, &setting, &precise[1]) == 0);
  CHECK(timerfd_gettime(descriptor, &precise[2]) == 0 && timerfd_settime(descriptor, 0, &setting, &precise[3]) == 0);
  show("getitimer", coarse[0].it_value.tv_sec, coarse[0].it_value.tv_usec);
  show("setitimer", coarse[1].it_value.tv_sec, coarse[1].it_value.tv_usec);
  show_precise("timer_gettime", &precise[0]);
  show_precise("timer_settime", &precise[1]);
  show_precise("timerfd_gettime", &precise[2]);
  show_precise("timerfd_settime", &precise[3]);

  // These take a second on the virtual clock, however fast the machine is.
  alarm(100);
  spin(500000000);
  CHECK(alarm(0) == 99);
}
