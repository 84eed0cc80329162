// Process and thread IDs that reach the kernel, or come back from it, inside structures, clocks and files.
#define _GNU_SOURCE
#include <sys/ioctl.h>
#include <sys/msg.h>
#include <sys/sem.h>
#include <sys/shm.h>
#include <sys/socket.h>
#include <sys/syscall.h>

#include "guest.h"

static const char* content_of(const char* path) {
  static char content[4096];
  const int file = open(path, O_RDONLY);
  const ssize_t size = read(file, content, sizeof content - 1);
  CHECK(size > 0 && close(file) == 0);
  content[size] = '\0';
  return content;
}

static void check_owners(int socket) {
  struct f_owner_ex owner = {F_OWNER_TID, gettid()};
  CHECK(fcntl(socket, F_SETOWN_EX, &owner) == 0 && fcntl(socket, F_GETOWN_EX, &owner) == 0 && owner.pid == gettid());
  int id = getpid();
  CHECK(ioctl(socket, FIOSETOWN, &id) == 0 && ioctl(socket, SIOCGPGRP, &id) == 0 && id == getpid());
  CHECK(fcntl(socket, F_SETOWN, -getpgrp()) == 0 && fcntl(socket, F_GETOWN) == -getpgrp());
}

static void check_credentials(const int* sockets) {
  struct {
    struct cmsghdr heading;
    struct ucred sender;
  } control = {{CMSG_LEN(sizeof(struct ucred)), SOL_SOCKET, SCM_CREDENTIALS}, {getpid(), getuid(), getgid()}};
  char byte = 0;
  struct iovec data = {&byte, 1};
  struct mmsghdr one = {{.msg_iov = &data, .msg_iovlen = 1, .msg_control = &control, .msg_controllen = sizeof control}};
  CHECK(setsockopt(sockets[1], SOL_SOCKET, SO_PASSCRED, &(int){1}, sizeof(int)) == 0);
  CHECK(sendmsg(sockets[0], &one.msg_hdr, 0) == 1 && sendmmsg(sockets[0], &one, 1, 0) == 1 && one.msg_len == 1);
  control.sender.pid = 0;
  CHECK(recvmsg(sockets[1], &one.msg_hdr, 0) == 1 && control.sender.pid == getpid());
  control.sender.pid = 0;
  CHECK(recvmmsg(sockets[1], &one, 1, 0, NULL) == 1 && control.sender.pid == getpid());
}

// Each object is removed before the check, so that a failure leaves none behind.
static void check_system_v(void) {
  struct shmid_ds memory_status = {0};
  const int memory = shmget(IPC_PRIVATE, 4096, 0600);
  shmctl(memory, IPC_STAT, &memory_status);
  CHECK(shmctl(memory, IPC_RMID, NULL) == 0 && memory_status.shm_cpid == getpid());

  struct msqid_ds queue_status = {0};
  const int queue = msgget(IPC_PRIVATE, 0600);
  msgsnd(queue, &(long){1}, 0, 0);
  msgctl(queue, IPC_STAT, &queue_status);
  CHECK(msgctl(queue, IPC_RMID, NULL) == 0 && queue_status.msg_lspid == getpid());

  const int semaphore = semget(IPC_PRIVATE, 1, 0600);
  semop(semaphore, &(struct sembuf){.sem_op = 1}, 1);
  const int last_user = semctl(semaphore, 0, GETPID);
  CHECK(semctl(semaphore, 0, IPC_RMID) == 0 && last_user == getpid());
}

static void check_files(void) {
  char wanted[100];
  char link[100] = {0};
  snprintf(wanted, sizeof wanted, "%d/task/%d", getpid(), gettid());
  CHECK(readlink("/proc/thread-self", link, sizeof link - 1) > 0 && strcmp(link, wanted) == 0);

  snprintf(wanted, sizeof wanted, " %d %d %d ", getppid(), getpgrp(), getsid(0));
  CHECK(strstr(content_of("/proc/self/stat"), wanted) != NULL);

  const pid_t child = fork();
  if (child == 0) _exit(0);
  const char* const children = "/proc/thread-self/children";
  CHECK(access(children, R_OK) != 0 || atoi(content_of(children)) == child);
  snprintf(link, sizeof link, "/proc/self/fdinfo/%ld", syscall(SYS_pidfd_open, child, 0));
  snprintf(wanted, sizeof wanted, "\nPid:\t%d\n", child);
  CHECK(strstr(content_of(link), wanted) != NULL);
  CHECK(status_of(child) == 0);
}

static long microseconds_on(clockid_t clock) {
  struct timespec time;
  CHECK(clock_gettime(clock, &time) == 0);
  return (time.tv_sec * 1000000) + (time.tv_nsec / 1000);
}

static int sockets[2];

static void* work_then_wait(void* nothing) {
  spin(20000000);
  const long used = microseconds_on(CLOCK_THREAD_CPUTIME_ID);
  CHECK(write(sockets[0], &used, sizeof used) == sizeof used && read(sockets[0], &(char){0}, 1) == 1);
  return nothing;
}

static void check_clock_of_thread(void) {
  pthread_t worker;
  long used = 0;
  clockid_t clock = 0;
  timer_t timer = NULL;
  CHECK(pthread_create(&worker, NULL, work_then_wait, NULL) == 0 && read(sockets[1], &used, sizeof used) > 0);
  CHECK(pthread_getcpuclockid(worker, &clock) == 0 && microseconds_on(clock) >= used);
  CHECK(timer_create(clock, &(struct sigevent){.sigev_notify = SIGEV_NONE}, &timer) == 0);
  CHECK(write(sockets[1], "x", 1) == 1 && pthread_join(worker, NULL) == 0);
  CHECK(clock_getcpuclockid(4194303, &clock) == ESRCH);
}

int main(void) {
  CHECK(socketpair(AF_UNIX, SOCK_DGRAM, 0, sockets) == 0);
  check_owners(sockets[0]);
  check_credentials(sockets);
  check_system_v();
  check_files();
  check_clock_of_thread();
}
