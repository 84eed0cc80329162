// A descriptor that the program has not opened is closed, wherever its number is given. Two of them are the engine's.
#define _GNU_SOURCE
#include <linux/kcmp.h>
#include <sys/select.h>
#include <sys/socket.h>

#include "cases.h"

static void with_each_closed(void (*check)(int)) {
  for (int descriptor = 900; descriptor < 1100; ++descriptor) {
    if (fcntl(descriptor, F_GETFD) == -1) check(descriptor);
  }
}

static void select_it(int descriptor) {
  if (descriptor >= FD_SETSIZE) return;
  fd_set set;
  FD_ZERO(&set);
  FD_SET(descriptor, &set);
  FAILS(syscall(SYS_select, FD_SETSIZE, &set, NULL, NULL, &(struct timeval){0}), EBADF);
  FAILS(pselect(FD_SETSIZE, NULL, NULL, &set, &(struct timespec){0}, NULL), EBADF);
  CHECK(select(descriptor, &set, NULL, NULL, &(struct timeval){0}) == 0);
}

static void in_sets(void) {
  // The kernel passes over the numbers beyond its table.
  NEED(dup2(0, 899) == 899);
  with_each_closed(select_it);
}

static int sockets[2];

static void send_it(int descriptor) {
  struct {
    struct cmsghdr heading;
    int descriptors[2];
  } control = {{sizeof control, SOL_SOCKET, SCM_RIGHTS}, {0, descriptor}};
  struct mmsghdr messages[2] = {[1] = {{.msg_control = &control, .msg_controllen = sizeof control}}};
  FAILS(sendmsg(sockets[0], &messages[1].msg_hdr, 0), EBADF);
  FAILS(sendmmsg(sockets[0], &messages[1], 1, 0), EBADF);
  CHECK(sendmmsg(sockets[0], messages, 2, 0) == 1 && recv(sockets[1], NULL, 0, 0) == 0);
}

static void in_messages(void) {
  CHECK(socketpair(AF_UNIX, SOCK_DGRAM, 0, sockets) == 0);
  with_each_closed(send_it);
}

static int process;

static void copy_it(int descriptor) { FAILS(syscall(SYS_pidfd_getfd, process, descriptor, 0), EBADF); }

static void in_another_process(void) {
  int ends[2];
  CHECK(pipe(ends) == 0);
  const pid_t child = fork();
  if (child == 0) _exit(close(ends[1]) != 0 || read(ends[0], &(char){0}, 1) != 0);
  process = (int)syscall(SYS_pidfd_open, child, 0);
  NEED(syscall(SYS_pidfd_getfd, process, 0, 0) >= 0);
  with_each_closed(copy_it);
  CHECK(close(ends[1]) == 0 && status_of(child) == 0);
}

static void compare_it(int descriptor) {
  FAILS(syscall(SYS_kcmp, getpid(), getpid(), KCMP_FILE, 0, descriptor), EBADF);
  FAILS(syscall(SYS_kcmp, getpid(), getpid(), KCMP_FILE, descriptor, 0), EBADF);
}

static void in_comparisons(void) {
  NEED(syscall(SYS_kcmp, getpid(), getpid(), KCMP_FILE, 0, 0) == 0);
  with_each_closed(compare_it);
}

enum { is_duplicate = 1027 };  // F_DUPFD_QUERY

static void query_it(int descriptor) { FAILS(fcntl(0, is_duplicate, descriptor), EBADF); }

static void in_queries(void) {
  NEED(fcntl(0, is_duplicate, 0) == 1 && fcntl(0, is_duplicate, 899) == -1);
  with_each_closed(query_it);
}

static void look_it_up(int descriptor) {
  char path[64];
  snprintf(path, sizeof path, "/dev/fd/%d", descriptor);
  FAILS(open(path, O_RDONLY), ENOENT);
  FAILS(readlinkat(process, strchr(path, 'f'), (char[8]){0}, 8), ENOENT);
  snprintf(path, sizeof path, "/proc/%d/fdinfo/%d", getpid(), descriptor);
  FAILS(access(path, F_OK), ENOENT);
  write_file(strrchr(path, '/') + 1, "an ordinary file");
  CHECK(unlink(strrchr(path, '/') + 1) == 0);
}

static void in_paths(void) {
  process = open("/proc/self", O_PATH);
  with_each_closed(look_it_up);
}

enum { fchroot = 472 };

static void make_it_the_root(int descriptor) { FAILS(syscall(fchroot, descriptor, 0), EBADF); }

static void as_the_root(void) {
  NEED(syscall(fchroot, 899, 0) == -1 && errno == EBADF);
  with_each_closed(make_it_the_root);
}

MAIN(CASE(in_sets), CASE(in_messages), CASE(in_another_process), CASE(in_comparisons), CASE(in_queries), CASE(in_paths),
     CASE(as_the_root))
