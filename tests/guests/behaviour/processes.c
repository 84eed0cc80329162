// Work before and after each way to make a process.

#include "guest.h"

int main(int count, char** words) {
  spin(1000);
  if (count > 1) return 7;
  char* again[] = {words[0], "again", NULL};

  pid_t child = fork();
  if (child == 0) {
    spin(100);
    if (fork() == 0) spin(10);
    wait(NULL);
    _exit(0);
  }
  CHECK(status_of(child) == 0);

  child = vfork();  // NOLINT
  if (child == 0) execv(again[0], again);
  CHECK(WEXITSTATUS(status_of(child)) == 7);
  CHECK(posix_spawn(&child, again[0], NULL, NULL, again, NULL) == 0 && WEXITSTATUS(status_of(child)) == 7);
  CHECK(posix_spawn(&child, "/nonexistent", NULL, NULL, again, NULL) == ENOENT);
  CHECK(execv("/etc/passwd", again) == -1 && errno == EACCES);

  child = fork();
  if (child == 0) {
    spin(1);
    fexecve(open("/proc/self/exe", O_RDONLY | O_CLOEXEC), again, environ);
  }
  CHECK(WEXITSTATUS(status_of(child)) == 7);
}
