// A signal that is blocked and pending is let in by each wait that takes a mask, and is blocked again afterwards.
#define _GNU_SOURCE
#include <linux/aio_abi.h>
#include <linux/io_uring.h>
#include <poll.h>
#include <sys/epoll.h>
#include <sys/select.h>
#include <sys/syscall.h>

#include "guest.h"

static volatile int handled;
static sigset_t nothing;

static void handle(int signal, siginfo_t* info, void* context) {
  (void)signal, (void)info, (void)context;
  ++handled;
}

static long by_sigsuspend(void) { return sigsuspend(&nothing); }
static long by_ppoll(void) { return ppoll(NULL, 0, NULL, &nothing); }
static long by_pselect(void) { return pselect(0, NULL, NULL, NULL, NULL, &nothing); }

static long by_epoll_pwait(void) {
  struct epoll_event event;
  return epoll_pwait(epoll_create1(0), &event, 1, -1, &nothing);
}

static long by_epoll_pwait2(void) {
  struct epoll_event event;
  const long result = syscall(SYS_epoll_pwait2, epoll_create1(0), &event, 1, NULL, &nothing, 8);
  return errno == EINTR ? result : by_sigsuspend();  // The kernel, or a container, may lack the call.
}

static long by_io_pgetevents(void) {
  aio_context_t context = 0;
  struct io_event event;
  const struct {
    sigset_t* set;
    size_t size;
  } mask = {&nothing, 8};
  if (syscall(SYS_io_setup, 1, &context) != 0) return by_sigsuspend();
  const long result = syscall(SYS_io_pgetevents, context, 1, 1, &event, NULL, &mask);
  return errno == EINTR ? result : by_sigsuspend();
}

static long by_ring(unsigned flags, void* argument, size_t size) {
  const long ring = syscall(SYS_io_uring_setup, 4, &(struct io_uring_params){0});
  if (ring < 0) return by_sigsuspend();
  return syscall(SYS_io_uring_enter, ring, 0, 1, IORING_ENTER_GETEVENTS | flags, argument, size);
}

static long by_io_uring_enter(void) { return by_ring(0, &nothing, 8); }

static long by_io_uring_enter_extended(void) {
  struct io_uring_getevents_arg extended = {.sigmask = (size_t)&nothing, .sigmask_sz = 8};
  return by_ring(IORING_ENTER_EXT_ARG, &extended, sizeof extended);
}

int main(void) {
  long (*const waits[])(void) = {by_sigsuspend,   by_ppoll,         by_pselect,        by_epoll_pwait,
                                 by_epoll_pwait2, by_io_pgetevents, by_io_uring_enter, by_io_uring_enter_extended};
  on_signal(SIGUSR1, handle, 0);
  sigset_t blocked;
  sigemptyset(&nothing);
  sigemptyset(&blocked);
  sigaddset(&blocked, SIGUSR1);
  sigprocmask(SIG_BLOCK, &blocked, NULL);
  for (int index = 0; index < (int)(sizeof waits / sizeof *waits); ++index) {
    raise(SIGUSR1);
    CHECK(handled == index);
    CHECK(waits[index]() == -1 && errno == EINTR);
    CHECK(handled == index + 1);
  }
  spin(1);
}
