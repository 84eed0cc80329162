// amid_threads exit|exec: starts, stops and dumps the counts while other threads are inside long instructions, system
// calls and signal handlers, and ends while they still are.
#include <pthread.h>
#include <signal.h>
#include <string.h>
#include <sys/time.h>
#include <unistd.h>
#include <valgrind/callgrind.h>

static char from[1 << 20];
static char to[1 << 20];

static void* copy(void* unused) {
  for (;;) {
    char* source = from;
    char* destination = to;
    long left = sizeof from;
    __asm__ volatile("rep movsb" : "+S"(source), "+D"(destination), "+c"(left) : : "memory");
  }
  return unused;
}

static void* call(void* unused) {
  for (;;) getppid();
  return unused;
}

static void* doze(void* unused) {
  for (;;) usleep(100);
  return unused;
}

static void toggle(int signal) {
  (void)signal;
  CALLGRIND_TOGGLE_COLLECT;
}

static void tick_every(long microseconds) {
  setitimer(ITIMER_REAL, &(struct itimerval){{0, microseconds}, {0, microseconds}}, NULL);
}

int main(int count, char** arguments) {
  pthread_t thread;
  pthread_create(&thread, NULL, copy, NULL);
  pthread_create(&thread, NULL, call, NULL);
  pthread_create(&thread, NULL, doze, NULL);
  signal(SIGALRM, toggle);
  tick_every(1000);
  for (int round = 0; round < 50; ++round) {
    CALLGRIND_STOP_INSTRUMENTATION;
    usleep(100);
    CALLGRIND_START_INSTRUMENTATION;
    usleep(100);
    if (round % 10 == 0) CALLGRIND_DUMP_STATS;
  }
  tick_every(0);
  signal(SIGALRM, SIG_IGN);
  if (strcmp(arguments[count - 1], "exec") == 0) execl("/bin/true", "true", NULL);
}
