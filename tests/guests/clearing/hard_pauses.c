// hard_pauses CASE: makes the cache move while some task that shares the memory cannot pause, or dies.
// hard_pauses init COMMAND...: runs a command as the first process of a PID namespace, and fails if it is poked.
#define _GNU_SOURCE
#include <sched.h>
#include <sys/syscall.h>

#include "../behaviour/guest.h"

static volatile int has_started, is_done;

static long seconds(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return now.tv_sec;
}

static pid_t share_memory(int (*function)(void*), int flags) {
  enum { stack_bytes = 1 << 16 };
  char* const stack = malloc(stack_bytes);
  const pid_t child = clone(function, stack + stack_bytes, CLONE_VM | SIGCHLD | flags, NULL);
  CHECK(child > 0);
  return child;
}

static int stay_busy(void* unused) {
  while (!is_done) has_started = 1;
  return unused != NULL;
}

static pid_t start_busy_child(int flags) {
  const pid_t child = share_memory(stay_busy, flags);
  while (!has_started) usleep(1000);
  return child;
}

static int die_while_pausing(void* unused) {
  struct sigevent event = {.sigev_notify = SIGEV_SIGNAL, .sigev_signo = SIGKILL};
  const struct itimerspec soon = {.it_value.tv_nsec = 150000000};
  timer_t timer;
  CHECK(timer_create(CLOCK_MONOTONIC, &event, &timer) == 0 && timer_settime(timer, 0, &soon, NULL) == 0);
  take_cache_place(0);
  return unused != NULL;
}

// The stopped child keeps a pause from being done, so that there is time to kill the task that began it.
static void beside_stopped_child(const char* name) {
  const pid_t stopped = start_busy_child(0);
  CHECK(kill(stopped, SIGSTOP) == 0 && waitpid(stopped, NULL, WUNTRACED) == stopped);
  const long start = seconds();
  const int is_vfork = strcmp(name, "killed-vfork") == 0;
  const int went_well = strcmp(name, "stopped") == 0
                            ? !take_cache_place(0)
                            : status_of(share_memory(die_while_pausing, is_vfork ? CLONE_VFORK : 0)) == SIGKILL;
  printf("%ld\n", seconds() - start);
  is_done = 1;
  CHECK(kill(stopped, SIGCONT) == 0 && status_of(stopped) == 0 && went_well);
}

static void beside_namespace(void) {
  const pid_t child = start_busy_child(CLONE_NEWPID);
  const long start = seconds();
  take_cache_place(0);
  printf("%ld\n", seconds() - start);
  is_done = 1;
  CHECK(status_of(child) == 0);
}

static void* fail_to_clone(void* unused) {
  while (!is_done) CHECK(syscall(SYS_clone, CLONE_VM | CLONE_THREAD, 0, 0, 0, 0) == -1);
  return unused;
}

static void beside_failing_clones(void) {
  pthread_t thread;
  CHECK(pthread_create(&thread, NULL, fail_to_clone, NULL) == 0);
  for (int round = 0; round < 100; ++round) {
    usleep(1000);
    CHECK(take_cache_place(round));
  }
  is_done = 1;
  CHECK(pthread_join(thread, NULL) == 0);
}

static int be_init(char** command) {
  const pid_t child = fork();
  if (child == 0) _exit(execv(command[0], command));
  sigset_t signals;
  sigfillset(&signals);
  sigdelset(&signals, SIGCHLD);
  CHECK(getpid() == 1 && sigprocmask(SIG_BLOCK, &signals, NULL) == 0 && status_of(child) == 0);
  CHECK(sigtimedwait(&signals, NULL, &(struct timespec){0}) == -1);
  return 0;
}

int main(int count, char** words) {
  if (count > 2) return be_init(words + 2);
  if (strcmp(words[1], "namespace") == 0) {
    beside_namespace();
  } else if (strcmp(words[1], "failing-clones") == 0) {
    beside_failing_clones();
  } else {
    beside_stopped_child(words[1]);
  }
}
