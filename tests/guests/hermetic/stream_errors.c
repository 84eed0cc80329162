// Prints what calls that need a file or a socket answer for standard input.
#define _GNU_SOURCE
#include <sys/socket.h>
#include <sys/uio.h>
#include <sys/vfs.h>

#include "../behaviour/guest.h"

#define SHOW(call) printf("%s: %s\n", #call, (long)(call) == -1 ? strerrorname_np(errno) : "done")

int main(void) {
  char byte = 0;
  const struct iovec part = {&byte, 1};
  struct statfs system;
  SHOW(preadv(0, &part, 1, 0));
  SHOW(pwritev(0, &part, 1, 0));
  SHOW(fallocate(0, 0, 0, 1));
  SHOW(sync_file_range(0, 0, 0, 0));
  SHOW(readahead(0, 0, 1));
  SHOW(mmap(NULL, 1, PROT_READ, MAP_PRIVATE, 0, 0));
  SHOW(mmap(NULL, 1, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, 0, 0));
  SHOW(send(0, &byte, 1, 0));
  SHOW(recv(0, &byte, 1, MSG_DONTWAIT));
  SHOW(sendmsg(0, &(struct msghdr){0}, 0));
  SHOW(setsockopt(0, SOL_SOCKET, SO_PASSCRED, &(int){1}, sizeof(int)));
  SHOW(shutdown(0, SHUT_RD));
  CHECK(fstatfs(0, &system) == 0);
  printf("file system %lx\n", system.f_type);
}
