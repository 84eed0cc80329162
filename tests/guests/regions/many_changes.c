// Changes banks more often than a lone thread's can be mapped beside the code, in each way that there is.

#include <sys/wait.h>
#include <unistd.h>

#include "spin.h"

APART void work(void) { spin(1); }

APART void work_in_a_child(void) {
  const pid_t child = vfork();  // NOLINT(bugprone-unsafe-functions, clang-analyzer-security.insecureAPI.vfork)
  if (child == 0) {
    spin(2);  // NOLINT(clang-analyzer-unix.Vfork)
    _exit(0);
  }
  waitpid(child, NULL, 0);
}

int main(int count, char** arguments) {
  for (int round = 0; round < 300; ++round) {
    spin(3);
    arguments[count - 1][0] == 'v' ? work_in_a_child() : work();
  }
}
