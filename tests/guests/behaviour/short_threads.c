// Thousands of threads, one after another, in memory that does not grow.
#include "guest.h"

static void* work(void* unused) {
  spin(10);
  return unused;
}

static long resident_kilobytes(void) {
  char text[4096] = "";
  const int file = open("/proc/self/status", O_RDONLY);
  CHECK(read(file, text, sizeof text - 1) > 0 && close(file) == 0);
  return atol(strstr(text, "VmRSS:") + 6);
}

int main(void) {
  long early = 0;
  for (int index = 0; index < 5000; ++index) {
    pthread_t thread;
    CHECK(pthread_create(&thread, NULL, work, NULL) == 0 && pthread_join(thread, NULL) == 0);
    if (index == 100) early = resident_kilobytes();
  }
  CHECK(resident_kilobytes() - early < 8192);
}
