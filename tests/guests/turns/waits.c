// Each kind of wait, ended by another task, by a signal and by its timeout. It runs natively too.
#define _GNU_SOURCE
#include <arpa/inet.h>
#include <poll.h>
#include <sys/epoll.h>
#include <sys/file.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/uio.h>

#include "../behaviour/guest.h"

enum { large = 1 << 20 };

static int ends[2];
static char bytes[large];
static volatile int handled;

static long now_in_milliseconds(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return (now.tv_sec * 1000) + (now.tv_nsec / 1000000);
}

static void handle(int signal, siginfo_t* info, void* context) {
  CHECK(signal == info->si_signo && context != NULL);
  ++handled;
}

/// Runs `action` in a child, a little later.
static pid_t soon(void (*action)(void)) {
  const pid_t child = fork();
  if (child != 0) return child;
  usleep(20000);
  action();
  _exit(0);
}

static void send_byte(void) { CHECK(write(ends[1], "x", 1) == 1); }
static void signal_parent(void) { CHECK(kill(getppid(), SIGUSR1) == 0); }
static void signal_then_send(void) {
  signal_parent();
  usleep(20000);
  send_byte();
}

// ---- Ways to wait for ends[0]. Each gives 1, 0 for its timeout, or -1. ----

static int by_poll(int milliseconds) { return poll(&(struct pollfd){ends[0], POLLIN, 0}, 1, milliseconds); }
static int by_ppoll(int milliseconds) {
  return ppoll(&(struct pollfd){ends[0], POLLIN, 0}, 1, &(struct timespec){0, milliseconds * 1000000L}, NULL);
}
static int by_select(int milliseconds) {
  fd_set set;
  FD_ZERO(&set);
  FD_SET(ends[0], &set);
  struct timeval left = {0, milliseconds * 1000L};
  const int ready = select(ends[0] + 1, &set, NULL, NULL, &left);
  CHECK(FD_ISSET(ends[0], &set) == (ready != 0) && (left.tv_usec == 0) == (ready == 0));
  return ready;
}
static int by_epoll(int milliseconds) {
  const int watcher = epoll_create1(0);
  struct epoll_event event = {.events = EPOLLIN};
  CHECK(epoll_ctl(watcher, EPOLL_CTL_ADD, ends[0], &event) == 0);
  const int ready = epoll_wait(watcher, &event, 1, milliseconds);
  close(watcher);
  return ready;
}
static int by_peeking(int milliseconds) {
  CHECK(setsockopt(ends[0], SOL_SOCKET, SO_RCVTIMEO, &(struct timeval){0, milliseconds * 1000L},
                   sizeof(struct timeval)) == 0);
  const long got = recv(ends[0], bytes, 1, MSG_PEEK);
  return got == -1 && errno == EAGAIN ? 0 : (int)got;
}

static void check_timed_wait(int (*wait)(int milliseconds)) {
  CHECK(socketpair(AF_UNIX, SOCK_STREAM, 0, ends) == 0);
  const long start = now_in_milliseconds();
  CHECK(wait(30) == 0 && now_in_milliseconds() - start >= 29);
  on_signal(SIGUSR1, handle, SA_RESTART);
  pid_t child = soon(signal_parent);
  CHECK(wait(900) == -1 && errno == EINTR && status_of(child) == 0);
  child = soon(send_byte);
  CHECK(wait(900) == 1 && status_of(child) == 0);
}

static void check_restarts(void) {
  CHECK(pipe(ends) == 0);
  for (int flags = 0; flags <= SA_RESTART; flags += SA_RESTART) {
    on_signal(SIGUSR1, handle, flags);
    const int before = handled;
    const pid_t child = soon(signal_then_send);
    if (flags == 0) CHECK(read(ends[0], bytes, 1) == -1 && errno == EINTR);
    CHECK(read(ends[0], bytes, 1) == 1 && handled == before + 1 && status_of(child) == 0);
  }
}

static void check_sleeps_and_masks(void) {
  struct timespec left = {0, 0};
  pid_t child = soon(signal_parent);
  CHECK(nanosleep(&(struct timespec){5, 0}, &left) == -1 && errno == EINTR && left.tv_sec == 4 &&
        status_of(child) == 0);

  sigset_t only_this;
  sigset_t before;
  sigemptyset(&only_this);
  sigaddset(&only_this, SIGUSR1);
  sigprocmask(SIG_BLOCK, &only_this, &before);
  const int earlier = handled;
  child = soon(signal_parent);
  CHECK(sigsuspend(&before) == -1 && handled == earlier + 1 && status_of(child) == 0);
  child = soon(signal_parent);
  CHECK(sigtimedwait(&only_this, NULL, &(struct timespec){5, 0}) == SIGUSR1 && status_of(child) == 0);
  CHECK(sigtimedwait(&only_this, NULL, &(struct timespec){0, 1000}) == -1 && errno == EAGAIN);
  sigprocmask(SIG_SETMASK, &before, NULL);
}

// ---- Large transfers ----

static void send_much(void) {
  for (int each = 0; each < large; ++each) bytes[each] = (char)(each % 251);
  const struct iovec parts[] = {{bytes, 3}, {bytes + 3, (large / 2) - 3}};
  CHECK(writev(ends[1], parts, 2) == large / 2 && write(ends[1], bytes + (large / 2), large / 2) == large / 2);
}

static void check_large_transfer(void) {
  const pid_t child = soon(send_much);
  CHECK(recv(ends[0], bytes, large, MSG_WAITALL) == large && status_of(child) == 0);
  for (int each = 0; each < large; ++each) CHECK(bytes[each] == (char)(each % 251));
}

static struct sockaddr_in server = {.sin_family = AF_INET};

static void connect_and_send(void) {
  ends[1] = socket(AF_INET, SOCK_STREAM, 0);
  CHECK(connect(ends[1], (struct sockaddr*)&server, sizeof server) == 0);
  send_byte();
  send_byte();
}

static void check_loopback(int port) {
  const int listener = socket(AF_INET, SOCK_STREAM, 0);
  server.sin_addr.s_addr = htonl(INADDR_LOOPBACK);
  server.sin_port = htons(port);
  CHECK(setsockopt(listener, SOL_SOCKET, SO_REUSEADDR, &(int){1}, sizeof(int)) == 0);
  CHECK(bind(listener, (struct sockaddr*)&server, sizeof server) == 0 && listen(listener, 1) == 0);
  const pid_t child = soon(connect_and_send);
  const int accepted = accept(listener, NULL, NULL);
  CHECK(recv(accepted, bytes, 9, MSG_WAITALL) == 2 && status_of(child) == 0 && close(listener) == 0);
  CHECK(connect(socket(AF_INET, SOCK_STREAM, 0), (struct sockaddr*)&server, sizeof server) == -1 &&
        errno == ECONNREFUSED);
}

// ---- Files ----

static void write_to_fifo(void) { CHECK(write(open("fifo", O_WRONLY), "x", 1) == 1); }
static void read_from_fifo(void) { CHECK(read(open("fifo", O_RDONLY), bytes, 2) == 1); }

static void check_fifo(void) {
  CHECK(mkfifo("fifo", 0600) == 0);
  pid_t child = soon(write_to_fifo);
  const int reader = open("fifo", O_RDONLY);
  CHECK(read(reader, bytes, 2) == 1 && status_of(child) == 0 && close(reader) == 0);
  child = soon(read_from_fifo);
  write_to_fifo();
  CHECK(status_of(child) == 0 && unlink("fifo") == 0);
}

static void hold_locks(void) {
  const int file = open("locked", O_RDWR);
  CHECK(flock(file, LOCK_EX) == 0 && lockf(file, F_LOCK, 0) == 0);
  send_byte();
  usleep(20000);
  CHECK(flock(file, LOCK_UN) == 0);
  usleep(20000);
}

static void check_locks(void) {
  const int file = open("locked", O_RDWR | O_CREAT, 0600);
  CHECK(pipe(ends) == 0);
  const pid_t child = soon(hold_locks);
  CHECK(read(ends[0], bytes, 1) == 1 && flock(file, LOCK_EX) == 0 && lockf(file, F_LOCK, 0) == 0);
  CHECK(status_of(child) == 0 && unlink("locked") == 0);
}

// ---- Children ----

static void stop_itself(void) { raise(SIGSTOP); }
static void spin_for_ever(void) {
  for (;;) spin(1000);
}

static void check_stops(void) {
  int status = 0;
  pid_t child = soon(stop_itself);
  CHECK(waitpid(child, &status, WUNTRACED) == child && WIFSTOPPED(status));
  CHECK(kill(child, SIGCONT) == 0 && status_of(child) == 0);
  child = soon(spin_for_ever);
  usleep(25000);
  CHECK(kill(child, SIGSTOP) == 0 && waitpid(child, &status, WUNTRACED) == child && WIFSTOPPED(status));
  CHECK(kill(child, SIGTERM) == 0 && kill(child, SIGCONT) == 0 && status_of(child) == SIGTERM);
}

int main(int count, char** words) {
  CHECK(count == 2);
  int (*const ways[])(int) = {by_poll, by_ppoll, by_select, by_epoll, by_peeking};
  for (size_t way = 0; way < sizeof ways / sizeof *ways; ++way) check_timed_wait(ways[way]);
  check_restarts();
  check_sleeps_and_masks();
  CHECK(socketpair(AF_UNIX, SOCK_STREAM, 0, ends) == 0);
  check_large_transfer();
  check_loopback(atoi(words[1]));
  check_fifo();
  check_locks();
  check_stops();
}
