// Whatever a finished thread, or a child of vfork, leaves behind is met again by the tasks of a forked child.
#include "guest.h"

static void* work(void* rounds) {
  spin((long)rounds);
  return NULL;
}

static void run_thread(long rounds) {
  pthread_t thread;
  CHECK(pthread_create(&thread, NULL, work, (void*)rounds) == 0);
  CHECK(pthread_join(thread, NULL) == 0);
}

static void run_vfork_child(long rounds) {
  const pid_t child = vfork();  // NOLINT(bugprone-unsafe-functions)
  if (child == 0) {
    spin(rounds);
    _exit(0);
  }
  CHECK(status_of(child) == 0);
}

static void* descend(void* generations) {
  run_thread(100);
  run_vfork_child(10);
  if (generations == 0) return NULL;
  const pid_t child = fork();
  if (child == 0) {
    descend((void*)((long)generations - 1));
    _exit(0);
  }
  CHECK(status_of(child) == 0);
  run_thread(1);
  return NULL;
}

int main(void) {
  descend((void*)2);
  // A fork from a thread that is not the first leaves the child without the first.
  pthread_t thread;
  CHECK(pthread_create(&thread, NULL, descend, (void*)1) == 0);
  CHECK(pthread_join(thread, NULL) == 0);
}
