// Limits that a program sets on itself hold for it, across fork and exec, and not for the engine.
#include "guest.h"

enum { limit_bytes = 64 << 20 };

static int can_map(size_t bytes, int protection, int flags) {
  void* const memory = mmap(NULL, bytes, protection, flags | MAP_ANONYMOUS, -1, 0);
  return memory != MAP_FAILED && munmap(memory, bytes) == 0;
}

static int file_has(const char* path, const char* words) {
  char content[8192] = {0};
  const int file = open(path, O_RDONLY);
  return read(file, content, sizeof content - 1) > 0 && close(file) == 0 && strstr(content, words) != NULL;
}

static void* do_nothing(void* nothing) { return nothing; }

static void check_limit_on_memory(int resource) {
  const int writable = PROT_READ | PROT_WRITE;
  struct rlimit limit;
  CHECK(getrlimit(resource, &limit) == 0 && limit.rlim_cur == limit_bytes && limit.rlim_max == limit_bytes);
  CHECK(file_has("/proc/self/limits", "67108864             67108864             bytes"));
  CHECK(can_map(limit_bytes / 2, writable, MAP_PRIVATE) && !can_map(limit_bytes, writable, MAP_PRIVATE));
  CHECK(can_map(limit_bytes, PROT_READ, MAP_PRIVATE) == (resource == RLIMIT_DATA));
  CHECK(can_map(limit_bytes, writable, MAP_SHARED) == (resource == RLIMIT_DATA));
  CHECK(brk((char*)sbrk(0) + limit_bytes) == -1);

  void* const small = mmap(NULL, 4096, writable, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  CHECK(mremap(small, 4096, limit_bytes, MREMAP_MAYMOVE) == MAP_FAILED && errno == ENOMEM);
  void* const reserved = mmap(NULL, limit_bytes, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  CHECK(reserved == MAP_FAILED || mprotect(reserved, limit_bytes, writable) == -1);
  pthread_t thread;
  CHECK(pthread_create(&thread, NULL, do_nothing, NULL) == 0 && pthread_join(thread, NULL) == 0);
}

static void check_limit_on_files(void) {
  signal(SIGXFSZ, SIG_DFL);
  CHECK(file_has("/proc/self/maps", "libc") && file_has("/proc/self/stat", "own_limits"));
  signal(SIGXFSZ, SIG_IGN);
  CHECK(write(memfd_create("file", 0), "x", 1) == -1 && errno == EFBIG);
}

static void check_limit(int resource) {
  if (resource == RLIMIT_FSIZE) {
    check_limit_on_files();
  } else {
    check_limit_on_memory(resource);
  }
}

int main(int count, char** words) {
  if (count > 1) {
    check_limit(words[1][0] - '0');
    spin(1);
    return 0;
  }
  const int resources[] = {RLIMIT_AS, RLIMIT_DATA, RLIMIT_FSIZE};
  for (int index = 0; index < 3; ++index) {
    const int resource = resources[index];
    const pid_t child = fork();
    if (child == 0) {
      const rlim_t bytes = resource == RLIMIT_FSIZE ? 0 : limit_bytes;
      CHECK(setrlimit(resource, &(struct rlimit){bytes + 1, bytes}) == -1 && errno == EINVAL);
      CHECK(setrlimit(resource, &(struct rlimit){bytes, bytes}) == 0);
      CHECK(geteuid() == 0 || (setrlimit(resource, &(struct rlimit){bytes, bytes + 1}) == -1 && errno == EPERM));
      check_limit(resource);
      execl(words[0], words[0], (char[]){(char)('0' + resource), 0}, NULL);
    }
    CHECK(status_of(child) == 0);
  }
}
