// A descriptor is what the kernel says it is, however it got its number. Each way of reading /dev/urandom prints a
// line.
#define _GNU_SOURCE
#include <sys/sendfile.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/uio.h>

#include "guest.h"

enum { high_number = 1500 };

static int open_random(void) { return open("/dev/urandom", O_RDONLY); }

static void show(const char* way, unsigned long bytes) {
  printf("%s %016lx\n", way, bytes);
  fflush(stdout);
}

static void* read_and_show(const char* way, int descriptor) {
  unsigned long bytes = 0;
  CHECK(read(descriptor, &bytes, sizeof bytes) == sizeof bytes);
  show(way, bytes);
  return NULL;
}

/// A new pipe takes the number of a random device that has been read, and must give its own bytes.
static void expect_pipe_at(int number) {
  int ends[2];
  char text[6] = "";
  CHECK(pipe(ends) == 0 && ends[0] == number);
  CHECK(write(ends[1], "hello", 5) == 5 && read(ends[0], text, 5) == 5 && strcmp(text, "hello") == 0);
  close(ends[0]);
  close(ends[1]);
}

static int used_random_device(void) {
  const int descriptor = open_random();
  char byte = 0;
  CHECK(read(descriptor, &byte, 1) == 1);
  return descriptor;
}

static void numbers_are_given_out_again(void) {
  int number = used_random_device();
  close(number);
  expect_pipe_at(number);
  for (unsigned flags = 0; flags <= CLOSE_RANGE_UNSHARE; flags += CLOSE_RANGE_UNSHARE) {
    number = used_random_device();
    if (syscall(SYS_close_range, number, number, flags) != 0) close(number);
    expect_pipe_at(number);
  }
}

static int sent_over_a_socket(int descriptor) {
  int ends[2];
  CHECK(socketpair(AF_UNIX, SOCK_STREAM, 0, ends) == 0);
  char byte = 0;
  struct iovec part = {&byte, 1};
  _Alignas(struct cmsghdr) char control[CMSG_SPACE(sizeof(int))] = {0};
  struct msghdr message = {.msg_iov = &part, .msg_iovlen = 1, .msg_control = control, .msg_controllen = sizeof control};
  struct cmsghdr* header = CMSG_FIRSTHDR(&message);
  *header = (struct cmsghdr){.cmsg_len = CMSG_LEN(sizeof(int)), .cmsg_level = SOL_SOCKET, .cmsg_type = SCM_RIGHTS};
  memcpy(CMSG_DATA(header), &descriptor, sizeof(int));
  CHECK(sendmsg(ends[0], &message, 0) == 1 && recvmsg(ends[1], &message, 0) == 1);
  memcpy(&descriptor, CMSG_DATA(header), sizeof(int));
  return descriptor;
}

static void other_calls_read_it(int random) {
  unsigned long bytes = 0;
  const struct iovec parts[] = {{&bytes, 3}, {(char*)&bytes + 3, 5}};
  CHECK(readv(random, parts, 2) == 8);
  show("readv", bytes);
  CHECK(preadv(random, parts, 2, 0) == 8);
  show("preadv", bytes);
  CHECK(preadv2(random, parts, 2, -1, 0) == 8);
  show("preadv2", bytes);

  // Some kernels refuse these two, so a program must be ready to read instead.
  int ends[2];
  CHECK(pipe(ends) == 0);
  read_and_show("splice", splice(random, NULL, ends[1], NULL, 8, 0) == 8 ? ends[0] : random);
  read_and_show("sendfile", sendfile(ends[1], random, NULL, 8) == 8 ? ends[0] : random);
}

static void a_child_shares_the_table(void) {
  const int number = used_random_device();
  int ends[2];
  char text[6] = "";
  CHECK(pipe(ends) == 0 && write(ends[1], "hello", 5) == 5);
  const pid_t child = (pid_t)syscall(SYS_clone, CLONE_FILES | SIGCHLD, 0, 0, 0, 0);
  if (child == 0) _exit(dup2(ends[0], number) != number);
  CHECK(status_of(child) == 0 && read(number, text, 5) == 5 && strcmp(text, "hello") == 0);
  CHECK(close(number) == 0 && close(ends[0]) == 0 && close(ends[1]) == 0);
}

static long bytes_left_in(int directory) {
  char entries[100];
  long sum = 0;
  for (long size = 0; (size = getdents64(directory, entries, sizeof entries)) > 0;) sum += size;
  return sum;
}

/// Both where the parent has started to read, and where it has not.
static void a_child_shares_the_position_in_a_directory(void) {
  for (size_t room = 0; room <= 100; room += 100) {
    char entries[100];
    const int directory = open("/usr", O_RDONLY);
    const long first = room == 0 ? 0 : getdents64(directory, entries, room);
    const pid_t child = fork();
    if (child == 0) _exit(getdents64(directory, entries, sizeof entries) & 0xff);
    const long second = WEXITSTATUS(status_of(child));
    const long rest = bytes_left_in(directory);
    CHECK(lseek(directory, 0, SEEK_SET) == 0 && bytes_left_in(directory) == first + second + rest);
    close(directory);
  }
}

static void* in_thread(void* descriptor) { return read_and_show("thread", *(int*)descriptor); }

int main(int count, char** arguments) {
  if (count == 3) {
    read_and_show("exec-40", 40);
    read_and_show("exec-high", atoi(arguments[1]));
    expect_pipe_at(atoi(arguments[2]));
    spin(1);
    return 0;
  }
  numbers_are_given_out_again();
  a_child_shares_the_position_in_a_directory();
  const int closed_by_exec = used_random_device();
  CHECK(fcntl(closed_by_exec, F_SETFD, FD_CLOEXEC) == 0);

  int random = open_random();
  other_calls_read_it(random);
  read_and_show("dup", dup(random));
  read_and_show("socket", sent_over_a_socket(random));
  read_and_show("relative", openat(open("/dev", O_PATH), "./urandom", O_RDONLY));
  pthread_t thread;
  CHECK(pthread_create(&thread, NULL, in_thread, &random) == 0 && pthread_join(thread, NULL) == 0);

  struct rlimit limit;
  getrlimit(RLIMIT_NOFILE, &limit);
  limit.rlim_cur = limit.rlim_max;
  setrlimit(RLIMIT_NOFILE, &limit);
  const int high = fcntl(random, F_DUPFD, limit.rlim_max > high_number ? high_number : 100);
  read_and_show("high", high);
  CHECK(dup2(random, 40) == 40);

  char words[2][16];
  snprintf(words[0], sizeof words[0], "%d", high);
  snprintf(words[1], sizeof words[1], "%d", closed_by_exec);
  a_child_shares_the_table();
  spin(1);
  execl("/proc/self/exe", "descriptors", words[0], words[1], NULL);
  return 1;
}
