// The program's view of its own process, before and after it closes every descriptor.

#include "guest.h"

static char text[1 << 16];

static long slurp(const char* path) {
  const int file = open(path, O_RDONLY);
  const long size = read(file, text, sizeof text - 1);
  CHECK(size > 0 && close(file) == 0);
  text[size] = 0;
  return size;
}

static int open_descriptors(void) {
  DIR* folder = opendir("/proc/self/fd");
  int count = 0;
  while (readdir(folder) != NULL) ++count;
  closedir(folder);
  return count - 3;
}

int main(int count, char** words) {
  spin(1);
  CHECK(open_descriptors() == 3);
  if (count > 1) return 0;
  char path[4096] = "";
  CHECK(readlink("/proc/self/exe", path, sizeof path) > 0 && strcmp(path, realpath(words[0], NULL)) == 0);
  CHECK(slurp("/proc/self/cmdline") == (long)strlen(words[0]) + 1 && strcmp(text, words[0]) == 0);
  CHECK(slurp("/proc/self/environ") && strcmp(text, environ[0]) == 0);
  CHECK(slurp("/proc/self/comm") && strncmp(text, "sees_itself", 11) == 0);
  CHECK(slurp("/proc/self/maps") && strstr(text, "[stack]") != NULL && strstr(text, "whittle-runtime") == NULL);
  const unsigned long entry[] = {AT_ENTRY, getauxval(AT_ENTRY)};
  CHECK(memmem(text, slurp("/proc/self/auxv"), entry, sizeof entry) != NULL);

  struct rlimit limit;
  getrlimit(RLIMIT_NOFILE, &limit);
  for (int number = 3; number < 1100 && number < (long)limit.rlim_cur; ++number)
    CHECK(dup2(1, number) == number && close(number) == 0);
  for (int number = 3; number < 2000; ++number) CHECK(close(number) == -1);
  closefrom(3);
  execl("/proc/self/exe", "another name", "again", NULL);
  return 1;
}
