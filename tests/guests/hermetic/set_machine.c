// Asks to set the machine's clock and name, with a bad pointer, so that nothing can change if the kernel is reached.

#define _GNU_SOURCE
#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

static void show(long result) { puts(result == 0 ? "done" : strerrorname_np(errno)); }

int main(void) {
  const long nowhere = 1;
  show(syscall(SYS_clock_settime, CLOCK_REALTIME, nowhere));
  show(syscall(SYS_clock_adjtime, CLOCK_REALTIME, nowhere));
  show(syscall(SYS_settimeofday, nowhere, 0L));
  show(syscall(SYS_adjtimex, nowhere));
  show(syscall(SYS_sethostname, nowhere, 1L));
  return 0;
}
