// FIFOs and sockets behave as they do natively. It prints what must be the same on every hosted run.
#define _GNU_SOURCE
#include <netinet/in.h>
#include <sys/sendfile.h>
#include <sys/socket.h>
#include <sys/stat.h>

#include "../behaviour/guest.h"

static char bytes[1 << 20];

static void handle(int signal, siginfo_t* info, void* context) { CHECK(signal == info->si_signo && context != NULL); }

static void check_fifo(void) {
  CHECK(mkfifo("fifo", 0600) == 0);
  on_signal(SIGALRM, handle, 0);
  tick_every(20000);
  CHECK(open("fifo", O_RDONLY) == -1 && errno == EINTR);
  tick_every(0);

  // A writer that is still waiting in `open` counts already. Natively it may not have got that far.
  const pid_t child = fork();
  if (child == 0) _exit(write(open("fifo", O_WRONLY), "hi", 2) != 2);
  usleep(50000);
  const int fifo = open("fifo", O_RDONLY | O_NONBLOCK);
  CHECK(fcntl(fifo, F_SETFL, 0) == 0);
  printf("read %zd\n", read(fifo, bytes, 9));
  CHECK(status_of(child) == 0 && unlink("fifo") == 0);
}

static void check_that_a_file_is_sent_whole(void) {
  int ends[2];
  const int file = memfd_create("", 0);
  CHECK(ftruncate(file, sizeof bytes) == 0 && socketpair(AF_UNIX, SOCK_STREAM, 0, ends) == 0);
  const pid_t child = fork();
  if (child == 0) _exit(recv(ends[1], bytes, sizeof bytes, MSG_WAITALL) != sizeof bytes);
  CHECK(sendfile(ends[0], file, &(off_t){0}, 2 * sizeof bytes) == sizeof bytes && status_of(child) == 0);
}

static void check_port_of_client(int port) {
  struct sockaddr_in server = {AF_INET, htons(port), {htonl(INADDR_LOOPBACK)}, {0}};
  struct sockaddr_in seen[3];
  socklen_t size = sizeof server;
  const int listener = socket(AF_INET, SOCK_STREAM, 0);
  const int client = socket(AF_INET, SOCK_STREAM, 0);
  CHECK(setsockopt(listener, SOL_SOCKET, SO_REUSEADDR, &(int){1}, sizeof(int)) == 0);
  CHECK(bind(listener, &server, size) == 0 && listen(listener, 1) == 0 && connect(client, &server, size) == 0);
  const int accepted = accept(listener, &seen[0], &size);
  CHECK(getpeername(accepted, &seen[1], &size) == 0 && getsockname(client, &seen[2], &size) == 0);
  CHECK(seen[0].sin_port == seen[1].sin_port && seen[1].sin_port == seen[2].sin_port);
  CHECK(getpeername(client, &seen[1], &size) == 0 && seen[1].sin_port == server.sin_port);
  printf("port %d\n", ntohs(seen[0].sin_port));
}

int main(int count, char** words) {
  CHECK(count == 2);
  check_fifo();
  check_that_a_file_is_sent_whole();
  check_port_of_client(atoi(words[1]));
}
