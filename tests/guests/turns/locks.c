// Futexes of every kind, and ways to wait without one. It runs natively too.
#define _GNU_SOURCE
#include <linux/futex.h>
#include <sched.h>
#include <semaphore.h>
#include <sys/syscall.h>

#include "../behaviour/guest.h"

static pthread_mutex_t* lock;
static volatile int flag;
static unsigned words[2];

static long futex(unsigned* word, int operation, unsigned value, long second_value, unsigned* other, unsigned third) {
  return syscall(SYS_futex, word, operation | FUTEX_PRIVATE_FLAG, value, second_value, other, third);
}

static pthread_t start(void* (*job)(void*)) {
  pthread_t thread;
  CHECK(pthread_create(&thread, NULL, job, NULL) == 0);
  return thread;
}

static void* shared_page(void) { return mmap(NULL, 4096, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0); }

static void make_lock(int protocol) {
  pthread_mutexattr_t kind;
  pthread_mutexattr_init(&kind);
  pthread_mutexattr_setprotocol(&kind, protocol);
  pthread_mutexattr_setrobust(&kind, PTHREAD_MUTEX_ROBUST);
  pthread_mutexattr_setpshared(&kind, PTHREAD_PROCESS_SHARED);
  lock = shared_page();
  CHECK(pthread_mutex_init(lock, &kind) == 0);
}

static void* count_under_lock(void* unused) {
  for (int round = 0; round < 5; ++round) {
    CHECK(pthread_mutex_lock(lock) == 0);
    const int seen = flag;
    usleep(100);
    flag = seen + 1;
    CHECK(pthread_mutex_unlock(lock) == 0);
  }
  return unused;
}

static void* end_with_lock(void* unused) {
  CHECK(pthread_mutex_lock(lock) == 0);
  usleep(40000);
  return unused;
}

static void expect_dead_owner(void) {
  while (pthread_mutex_trylock(lock) == 0) CHECK(pthread_mutex_unlock(lock) == 0 && usleep(1000) == 0);
  CHECK(pthread_mutex_lock(lock) == EOWNERDEAD && pthread_mutex_consistent(lock) == 0 &&
        pthread_mutex_unlock(lock) == 0);
}

static void check_mutex(int protocol) {
  make_lock(protocol);
  flag = 0;
  const pthread_t threads[] = {start(count_under_lock), start(count_under_lock), start(count_under_lock)};
  for (int each = 0; each < 3; ++each) CHECK(pthread_join(threads[each], NULL) == 0);
  CHECK(flag == 15);

  pthread_detach(start(end_with_lock));
  expect_dead_owner();
  const pid_t child = fork();
  if (child == 0) {
    end_with_lock(NULL);
    raise(SIGTERM);
  }
  expect_dead_owner();
  CHECK(status_of(child) == SIGTERM);
}

// The child has the same memory at another address.
static void check_semaphore_in_file(void) {
  const int file = memfd_create("semaphore", 0);
  CHECK(ftruncate(file, 8192) == 0);
  sem_t* const semaphore = (sem_t*)((char*)mmap(NULL, 8192, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0) + 4096);
  CHECK(sem_init(semaphore, 1, 0) == 0);
  const pid_t child = fork();
  if (child == 0) _exit(usleep(10000) + sem_post(mmap(NULL, 4096, PROT_READ | PROT_WRITE, MAP_SHARED, file, 4096)));
  CHECK(sem_wait(semaphore) == 0 && status_of(child) == 0);
}

static void* wait_for_first_word(void* unused) {
  CHECK(futex(&words[0], FUTEX_WAIT_BITSET, 0, 0, NULL, 2) == 0);
  return unused;
}

static void check_operations(void) {
  CHECK(futex(&words[0], FUTEX_WAIT, 1, 0, NULL, 0) == -1 && errno == EAGAIN);
  CHECK(futex(&words[0], FUTEX_WAIT, 0, (long)&(struct timespec){0, 1000}, NULL, 0) == -1 && errno == ETIMEDOUT);
  const pthread_t threads[] = {start(wait_for_first_word), start(wait_for_first_word)};
  CHECK(futex(&words[0], FUTEX_CMP_REQUEUE, 0, 2, &words[1], 1) == -1 && errno == EAGAIN);
  for (long moved = 0; moved < 2; sched_yield()) moved += futex(&words[0], FUTEX_CMP_REQUEUE, 0, 2, &words[1], 0);
  CHECK(futex(&words[0], FUTEX_WAKE, 2, 0, NULL, 0) == 0 && futex(&words[1], FUTEX_WAKE_BITSET, 2, 0, NULL, 1) == 0);
  CHECK(futex(&words[0], FUTEX_WAKE_OP, 1, 1, &words[1], FUTEX_OP(FUTEX_OP_ADD, 5, FUTEX_OP_CMP_EQ, 0)) == 1);
  CHECK(futex(&words[0], FUTEX_WAKE_OP, 1, 1, &words[1], FUTEX_OP(FUTEX_OP_XOR, 6, FUTEX_OP_CMP_LT, 5)) == 0);
  CHECK(words[1] == 3 && futex(&words[1], FUTEX_WAKE, 9, 0, NULL, 0) == 1);
  for (int each = 0; each < 2; ++each) CHECK(pthread_join(threads[each], NULL) == 0);
}

static void* wait_for_either_word(void* unused) {
  struct futex_waitv both[] = {{words[0], (size_t)&words[0], FUTEX_32 | FUTEX_PRIVATE_FLAG, 0},
                               {words[1], (size_t)&words[1], FUTEX_32 | FUTEX_PRIVATE_FLAG, 0}};
  CHECK(syscall(SYS_futex_waitv, both, 2, 0, NULL, 0) == 1);
  return unused;
}

static void check_wait_for_several(void) {
  if (syscall(SYS_futex_waitv, NULL, 0, 0, NULL, 0) == -1 && errno != EINVAL) return;  // The kernel may lack it.
  const pthread_t thread = start(wait_for_either_word);
  while (futex(&words[1], FUTEX_WAKE, 1, 0, NULL, 0) == 0) sched_yield();
  CHECK(pthread_join(thread, NULL) == 0 && futex(&words[0], FUTEX_WAKE, 1, 0, NULL, 0) == 0);
}

static void* raise_flag(void* unused) {
  usleep(2000);
  flag = 1;
  return unused;
}

static void check_spinning(void) {
  for (int way = 0; way < 4; ++way) {
    flag = 0;
    const pthread_t thread = start(raise_flag);
    while (!flag) {
      if (way == 1) __builtin_ia32_pause();
      if (way == 2) sched_yield();
      if (way == 3) clock();
    }
    CHECK(pthread_join(thread, NULL) == 0);
  }
}

int main(void) {
  check_mutex(PTHREAD_PRIO_NONE);
  check_mutex(PTHREAD_PRIO_INHERIT);
  check_semaphore_in_file();
  check_operations();
  check_wait_for_several();
  check_spinning();
}
