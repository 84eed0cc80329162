// The low 2 GB are the program's to map, whatever its other threads are doing meanwhile.
#define _GNU_SOURCE
#include <sys/shm.h>

#include "guest.h"

enum {
  window = 128 << 20,
  anonymous = MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE,
  read_write = PROT_READ | PROT_WRITE
};

static int wake_up[2];
static volatile int signals_handled;

static void* map_by_hint(char* place) { return mmap(place, window, read_write, anonymous, -1, 0); }
static void* map_fixed(char* place) { return mmap(place, window, read_write, anonymous | MAP_FIXED, -1, 0); }
static void* map_if_free(char* place) {
  return mmap(place, window, read_write, anonymous | MAP_FIXED_NOREPLACE, -1, 0);
}
static void* move_there(char* place) {
  return mremap(map_by_hint(NULL), window, window, MREMAP_MAYMOVE | MREMAP_FIXED, place);
}
static void* attach_there(char* place) {
  const int memory = shmget(IPC_PRIVATE, window, 0600);
  void* const attached = shmat(memory, place, 0);
  shmctl(memory, IPC_RMID, NULL);
  return attached;
}

// These ranges cover all but the libraries and the vDSO, so the engine is in one of them.
static void sweep(void* (*map)(char* place)) {
  for (char* place = (char*)0x17e00000; place < (char*)0x7f000000; place += window) {
    if (place == (char*)0x4fe00000) place = (char*)0x50000000;
    CHECK(map(place) == place && place[0] == 0 && place[window - 1] == 0);
    place[0] = 1;
    spin(1);
    CHECK(munmap(place, window) == 0);
  }
}

static void* work(void* unused) {
  for (int round = 0; round < 100000; ++round) spin(100);
  return unused;
}

static void count_signal(int signal, siginfo_t* info, void* context) {
  CHECK(signal == info->si_signo && context != NULL);
  ++signals_handled;
}

static void* wait_in_kernel(void* unused) {
  char byte = 0;
  CHECK(read(wake_up[0], &byte, 1) == 1);
  spin(10);
  return unused;
}

int main(void) {
  CHECK(pipe(wake_up) == 0);
  on_signal(SIGUSR1, count_signal, SA_RESTART);
  sweep(map_by_hint);

  // This child goes on with code that its parent will have dropped.
  const pid_t child = fork();
  if (child == 0) {
    wait_in_kernel(NULL);
    sweep(map_fixed);
    _exit(0);
  }

  pthread_t threads[3];
  for (int each = 0; each < 3; ++each)
    CHECK(pthread_create(&threads[each], NULL, each == 0 ? wait_in_kernel : work, NULL) == 0);
  void* (*const ways[])(char*) = {map_fixed, map_if_free, move_there, attach_there};
  for (int way = 0; way < 4; ++way) {
    usleep(2000);
    sweep(ways[way]);
    // The call that was waiting since before the sweep is started again.
    CHECK(pthread_kill(threads[0], SIGUSR1) == 0);
    while (signals_handled == way) usleep(100);
  }
  CHECK(write(wake_up[1], "go", 2) == 2 && status_of(child) == 0);
  for (int each = 0; each < 3; ++each) CHECK(pthread_join(threads[each], NULL) == 0);
}
