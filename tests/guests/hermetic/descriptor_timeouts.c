// Prints how many nanoseconds pass in calls whose timeout is not an ordinary argument. Those whose names start with
// "no-" do not wait for it. The others wait for 100 ms, which is a whole number of ticks in every kernel.

#define _GNU_SOURCE
#include <fcntl.h>
#include <linux/aio_abi.h>
#include <linux/io_uring.h>
#include <pty.h>
#include <stdint.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/sendfile.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <sys/un.h>
#include <termios.h>
#include <time.h>
#include <unistd.h>

enum { nanoseconds = 100000000, second = 1000000000 };

static char bytes[1 << 20];
static struct iovec vector = {bytes, sizeof bytes};
static struct mmsghdr messages[2] = {{.msg_hdr = {.msg_iov = &vector, .msg_iovlen = 1}},
                                     {.msg_hdr = {.msg_iov = &vector, .msg_iovlen = 1}}};
static struct msghdr* const message = &messages[0].msg_hdr;
static const struct timespec length = {0, nanoseconds};

static int64_t now(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return (time.tv_sec * second) + time.tv_nsec;
}

static int64_t start;
static void report(const char* name, long result) { printf("%s %ld %ld\n", name, now() - start, result); }
#define LAP(name, call) (start = now(), report(name, call))

static int with_timeout(int socket, int option) {
  const struct timeval timeout = {0, nanoseconds / 1000};
  setsockopt(socket, SOL_SOCKET, option, &timeout, sizeof timeout);
  return socket;
}

static int peer;
static int connected(int type, int option) {
  int pair[2];
  socketpair(AF_UNIX, type, 0, pair);
  peer = pair[1];
  const int room = 4096;
  setsockopt(pair[0], SOL_SOCKET, SO_SNDBUF, &room, sizeof room);
  return with_timeout(pair[0], option);
}

static int with_one_byte(int type) {
  const int socket = connected(type, SO_RCVTIMEO);
  send(peer, "", 1, 0);
  return socket;
}

static void receive(void) {
  const int empty = connected(SOCK_STREAM, SO_RCVTIMEO);
  int ends[2];
  if (pipe(ends) != 0) return;
  LAP("read", read(empty, bytes, 1));
  LAP("readv", readv(empty, &vector, 1));
  LAP("preadv2", preadv2(empty, &vector, 1, -1, 0));
  LAP("recv", recv(empty, bytes, 1, 0));
  LAP("recvmsg", recvmsg(empty, message, 0));
  LAP("recvmmsg", recvmmsg(empty, messages, 2, 0, NULL));
  LAP("splice-from", splice(empty, NULL, ends[1], NULL, 1, 0));
  LAP("no-wait", recv(empty, bytes, 1, MSG_DONTWAIT));
  fcntl(empty, F_SETFL, O_NONBLOCK);
  LAP("no-blocking", read(empty, bytes, 1));

  LAP("part-recv", recv(with_one_byte(SOCK_STREAM), bytes, 2, MSG_WAITALL));
  LAP("part-recvmsg", recvmsg(with_one_byte(SOCK_STREAM), message, MSG_WAITALL));
  LAP("part-recvmmsg", recvmmsg(with_one_byte(SOCK_DGRAM), messages, 2, 0, NULL));
  LAP("no-need-of-all", recv(with_one_byte(SOCK_STREAM), bytes, 2, 0));
  LAP("no-more-in-datagram", recv(with_one_byte(SOCK_DGRAM), bytes, 2, MSG_WAITALL));
  const int deserted = with_one_byte(SOCK_STREAM);
  close(peer);
  LAP("no-peer", recv(deserted, bytes, 2, MSG_WAITALL));
}

static void send_too_much(void) {
  LAP("part-writev", writev(connected(SOCK_STREAM, SO_SNDTIMEO), &vector, 1));
  LAP("part-sendmsg", sendmsg(connected(SOCK_STREAM, SO_SNDTIMEO), message, 0));
  LAP("no-wait-for-room", send(connected(SOCK_STREAM, SO_SNDTIMEO), bytes, sizeof bytes, MSG_DONTWAIT));
  const int full = connected(SOCK_STREAM, SO_SNDTIMEO);
  LAP("part-write", write(full, bytes, sizeof bytes));
  LAP("write", write(full, bytes, 1));
  LAP("pwritev2", pwritev2(full, &vector, 1, -1, 0));
  LAP("send", send(full, bytes, 1, 0));
  LAP("sendmmsg", sendmmsg(full, messages, 2, 0));
  LAP("sendfile", sendfile(full, open("/proc/self/exe", O_RDONLY), NULL, 1));
}

static void make_connections(void) {
  const struct sockaddr_un address = {AF_UNIX, "listener"};
  const struct sockaddr* const name = (const struct sockaddr*)&address;
  const int listener = with_timeout(socket(AF_UNIX, SOCK_STREAM, 0), SO_RCVTIMEO);
  if (bind(listener, name, sizeof address) != 0 || listen(listener, 0) != 0) return;
  LAP("accept", accept(listener, NULL, NULL));
  LAP("accept4", accept4(listener, NULL, NULL, 0));
  LAP("no-queue", connect(with_timeout(socket(AF_UNIX, SOCK_STREAM, 0), SO_SNDTIMEO), name, sizeof address));
  LAP("connect", connect(with_timeout(socket(AF_UNIX, SOCK_STREAM, 0), SO_SNDTIMEO), name, sizeof address));
  unlink(address.sun_path);
}

static void read_terminal(void) {
  struct termios modes = {.c_cflag = CS8 | CREAD | B9600, .c_cc[VTIME] = 1};
  int ours;
  int theirs;
  if (openpty(&theirs, &ours, NULL, &modes, NULL) != 0) return;
  LAP("terminal", read(ours, bytes, 1));
  LAP("no-terminal", read(open("/dev/null", O_RDONLY), bytes, 1));
}

static void gather_events(void) {
  aio_context_t context = 0;
  if (syscall(SYS_io_setup, 2, &context) != 0) return;
  struct io_event events[2];
  LAP("no-events-needed", syscall(SYS_io_getevents, context, 0L, 2L, events, &length));
  struct iocb request = {.aio_fildes = open("/proc/self/exe", O_RDONLY), .aio_buf = (uintptr_t)bytes, .aio_nbytes = 1};
  syscall(SYS_io_submit, context, 1L, (struct iocb*[]){&request});
  LAP("part-io_getevents", syscall(SYS_io_getevents, context, 2L, 2L, events, &length));
}

static long enter(long ring, int submitted, int wanted, unsigned flags, const struct timespec* timeout) {
  const struct io_uring_getevents_arg argument = {.ts = (uintptr_t)timeout};
  flags |= IORING_ENTER_GETEVENTS | IORING_ENTER_EXT_ARG;
  return syscall(SYS_io_uring_enter, ring, submitted, wanted, flags, &argument, sizeof argument);
}

static void wait_on_ring(void) {
  const unsigned absolute = 1U << 5;
  struct io_uring_params ring_has = {0};
  const long ring = syscall(SYS_io_uring_setup, 2, &ring_has);
  if (ring < 0 || (ring_has.features & IORING_FEAT_EXT_ARG) == 0) return;
  LAP("ring", enter(ring, 0, 1, 0, &length));
  const int64_t end = now() + nanoseconds;
  if (enter(ring, 0, 0, absolute, NULL) == 0) {
    LAP("ring-deadline", enter(ring, 0, 1, absolute, &(struct timespec){end / second, end % second}));
  }
  // An entry that is all zeros asks for nothing, and is complete at once.
  char* const queue = mmap(NULL, 4096, PROT_READ | PROT_WRITE, MAP_SHARED, (int)ring, IORING_OFF_SQ_RING);
  ++*(volatile unsigned*)(queue + ring_has.sq_off.tail);
  LAP("part-ring", enter(ring, 1, 2, 0, &length));
  LAP("no-wait-on-ring", enter(ring, 0, 1, 0, &(struct timespec){60, 0}));
}

static void receive_batch(void) {
  const int socket = connected(SOCK_DGRAM, SO_SNDTIMEO);
  struct timespec left = {60, 0};
  send(peer, "", 1, 0);
  LAP("no-time-from-batch", recvmmsg(socket, messages, 1, 0, &left) == 1 ? left.tv_sec : -1);
}

int main(void) {
  receive();
  receive_batch();
  send_too_much();
  make_connections();
  read_terminal();
  gather_events();
  wait_on_ring();
  return 0;
}
