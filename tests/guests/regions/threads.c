// A region that starts two threads, one of which enters a region of its own; then one that starts processes.

#include <pthread.h>
#include <sys/wait.h>
#include <unistd.h>
#include <whittle.h>

#include "spin.h"

APART void task(void) { spin(5); }

static void* run(void* has_task) {
  spin(100);
  if (has_task != NULL) task();
  return NULL;
}

APART void starts_threads(void) {
  pthread_t threads[2];
  pthread_create(&threads[0], NULL, run, NULL);
  pthread_create(&threads[1], NULL, run, threads);
  task();
  spin(1);
  pthread_join(threads[0], NULL);
  pthread_join(threads[1], NULL);
}

APART void starts_processes(char* program) {
  if (fork() == 0) {
    spin(20);
    execl(program, program, "child", NULL);
  }
  wait(NULL);
}

int main(int count, char** arguments) {
  if (count > 1) {
    spin(30);
    return 0;
  }
  WHITTLE_START();
  starts_threads();
  WHITTLE_STOP();
  starts_processes(arguments[0]);
  return 0;
}
