// Numbers that are IDs of tasks in some calls, and something else in others.
#define _GNU_SOURCE
#include <linux/ioprio.h>
#include <mqueue.h>
#include <stdint.h>
#include <sys/prctl.h>

#include "cases.h"

static void a_user_with_the_number_of_a_process(void) {
  char mapping[40];
  snprintf(mapping, sizeof mapping, "%d %u 1", getpid(), getuid());
  NEED(unshare(CLONE_NEWUSER) == 0);
  NEED(write(open("/proc/self/uid_map", O_WRONLY), mapping, strlen(mapping)) > 0);
  CHECK(getuid() == (uid_t)getpid());
  CHECK(syscall(SYS_getpriority, PRIO_USER, getuid()) > 0);
  CHECK(syscall(SYS_ioprio_get, IOPRIO_WHO_USER, getuid()) >= 0);
}

static void waiting_through_a_descriptor(void) {
  const pid_t child = fork();
  if (child == 0) _exit(3);
  siginfo_t info;
  NEED(waitid(P_PIDFD, syscall(SYS_pidfd_open, child, 0), &info, WEXITED) == 0);
  CHECK(info.si_pid == child && info.si_status == 3);
}

static void information_on_a_process(void) {
  struct {
    uint64_t mask, control_group;
    int thread, process, parent, rest[9];
  } info = {0};
  NEED(ioctl(open_own_process(), _IOWR(0xff, 11, info), &info) == 0);
  CHECK(info.thread == gettid() && info.process == getpid() && info.parent == getppid());
}

static void converting_between_namespaces(void) {
  const int own = open("/proc/self/ns/pid", O_RDONLY);
  NEED(ioctl(own, _IOR(0xb7, 6, int), 1) == 1);
  for (int request = 6; request <= 9; ++request) CHECK(ioctl(own, _IOR(0xb7, request, int), getpid()) == getpid());
}

static void sharing_a_core(void) {
  uint64_t cookie = 0;
  NEED(prctl(PR_SCHED_CORE, PR_SCHED_CORE_GET, 0, PR_SCHED_CORE_SCOPE_THREAD, &cookie) == 0);
  CHECK(prctl(PR_SCHED_CORE, PR_SCHED_CORE_GET, gettid(), PR_SCHED_CORE_SCOPE_THREAD, &cookie) == 0);
}

static void senders_of_queued_signals(void) {
  sigset_t set;
  siginfo_t info;
  sigemptyset(&set);
  sigaddset(&set, SIGUSR1);
  sigprocmask(SIG_BLOCK, &set, NULL);
  CHECK(sigqueue(getpid(), SIGUSR1, (union sigval){0}) == 0 && sigwaitinfo(&set, &info) > 0 && info.si_pid == getpid());

  char name[40];
  snprintf(name, sizeof name, "/whittle-test-%d", getpid());
  const mqd_t queue = mq_open(name, O_RDWR | O_CREAT, 0600, NULL);
  NEED(mq_unlink(name) == 0);
  CHECK(mq_notify(queue, &(struct sigevent){.sigev_notify = SIGEV_SIGNAL, .sigev_signo = SIGUSR1}) == 0);
  CHECK(mq_send(queue, "", 0, 0) == 0 && sigwaitinfo(&set, &info) > 0 && info.si_pid == getpid());
}

static pthread_mutex_t* locks;

static void* lock_both(void* nothing) {
  CHECK(pthread_mutex_lock(&locks[0]) == 0 && pthread_mutex_lock(&locks[1]) == 0);
  return nothing;
}

static void recover_both(void) {
  for (pthread_mutex_t* lock = locks; lock < locks + 2; ++lock) {
    CHECK(pthread_mutex_trylock(lock) == EOWNERDEAD && pthread_mutex_consistent(lock) == 0);
    CHECK(pthread_mutex_unlock(lock) == 0);
  }
}

static void owners_of_robust_locks(void) {
  pthread_mutexattr_t robust;
  pthread_mutexattr_init(&robust);
  pthread_mutexattr_setrobust(&robust, PTHREAD_MUTEX_ROBUST);
  pthread_mutexattr_setpshared(&robust, PTHREAD_PROCESS_SHARED);
  locks = mmap(NULL, page, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  NEED(pthread_mutex_init(&locks[0], &robust) == 0 && pthread_mutex_init(&locks[1], &robust) == 0);

  pthread_t thread;
  CHECK(pthread_create(&thread, NULL, lock_both, NULL) == 0 && pthread_join(thread, NULL) == 0);
  recover_both();
  const pid_t child = fork();
  if (child == 0) _exit(lock_both(NULL) != NULL);
  CHECK(status_of(child) == 0);
  recover_both();
}

MAIN(CASE(a_user_with_the_number_of_a_process), CASE(waiting_through_a_descriptor), CASE(information_on_a_process),
     CASE(converting_between_namespaces), CASE(sharing_a_core), CASE(senders_of_queued_signals),
     CASE(owners_of_robust_locks))
