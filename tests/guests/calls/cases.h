// Each guest here is a list of cases that check the kernel's answers. With no argument it prints their names, and with
// a name it runs that one.
#pragma once
#define _GNU_SOURCE

#include <sys/ioctl.h>
#include <sys/syscall.h>

#include "../behaviour/guest.h"

/// For what this kernel or this user may lack.
#define NEED(condition) ((condition) ? (void)0 : _exit(77))
#define FAILS(call, error) CHECK((long)(call) == -1 && errno == (error))

struct test_case {
  const char* name;
  void (*run)(void);
};
#define CASE(name) {#name, name}

#define MAIN(...)                                                                \
  int main(int count, char** words) {                                            \
    const struct test_case cases[] = {__VA_ARGS__, {NULL, NULL}};                \
    for (const struct test_case* each = cases; each->name != NULL; ++each) {     \
      if (count == 1) puts(each->name);                                          \
      if (count > 1 && strcmp(words[1], each->name) == 0) return each->run(), 0; \
    }                                                                            \
    return count > 1;                                                            \
  }

enum { page = 4096 };

static inline void write_file(const char* path, const char* content) {
  const int file = open(path, O_WRONLY | O_CREAT, 0600);
  CHECK(write(file, content, strlen(content)) == (ssize_t)strlen(content) && close(file) == 0);
}

/// From the file's present position. The next call overwrites the result.
static inline const char* rest_of(int file) {
  static char content[1 << 16];
  size_t size = 0;
  for (ssize_t part = 0; (part = read(file, content + size, sizeof content - 1 - size)) > 0;) size += part;
  content[size] = '\0';
  return content;
}

static inline int open_own_process(void) {
  const int process = (int)syscall(SYS_pidfd_open, getpid(), 0);
  NEED(process >= 0);
  return process;
}
