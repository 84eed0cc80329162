// However a program spells the way to its own files in /proc, they show it and not the engine.
#define _GNU_SOURCE
#include <linux/openat2.h>
#include <sys/stat.h>
#include <sys/syscall.h>

#include "guest.h"

static char executable[4096];

static void check_folder(int directory, const char* folder) {
  static char content[1 << 16];
  char path[200];
  snprintf(path, sizeof path, "%sexe", folder);
  content[readlinkat(directory, path, content, sizeof content - 1)] = '\0';
  CHECK(strcmp(content, executable) == 0);
  struct stat linked;
  struct stat named;
  CHECK(fstatat(directory, path, &linked, 0) == 0 && stat(executable, &named) == 0 && linked.st_ino == named.st_ino);
  CHECK(openat(directory, path, O_RDONLY | O_NOFOLLOW) == -1 && errno == ELOOP);

  snprintf(path, sizeof path, "%smaps", folder);
  FILE* const maps = fdopen(openat(directory, path, O_RDONLY), "r");
  content[fread(content, 1, sizeof content - 1, maps)] = '\0';
  CHECK(strstr(content, executable) != NULL && strstr(content, "whittle-runtime") == NULL);
  fclose(maps);
}

static void* check_from_thread(void* nothing) {
  char folder[100];
  snprintf(folder, sizeof folder, "/proc/%d/", gettid());
  check_folder(AT_FDCWD, folder);
  return nothing;
}

static void check_that_the_executable_is_busy(void) {
  CHECK(open(executable, O_WRONLY) == -1 && errno == ETXTBSY);
  CHECK(open(executable, O_RDONLY | O_TRUNC) == -1 && errno == ETXTBSY);
  CHECK(truncate(executable, 0) == -1 && errno == ETXTBSY);
  CHECK(syscall(SYS_creat, executable, 0777) == -1 && errno == ETXTBSY);
  CHECK(open(executable, O_WRONLY | O_CREAT | O_EXCL, 0777) == -1 && errno == EEXIST);
}

int main(int count, char** words) {
  CHECK(count == 1 && realpath(words[0], executable) != NULL);
  char by_id[100];
  snprintf(by_id, sizeof by_id, "%d/task/%d/", getpid(), gettid());
  const int proc = open("/proc", O_PATH);
  check_folder(open("/proc/self", O_RDONLY | O_DIRECTORY), "");
  check_folder(proc, "self/");
  check_folder(proc, by_id);
  check_folder(AT_FDCWD, "//proc/./self/fd/../");
  check_folder(AT_FDCWD, "/dev/fd/../");
  CHECK(chdir("/proc") == 0);
  check_folder(AT_FDCWD, by_id);
  CHECK(chdir(by_id) == 0);
  check_folder(AT_FDCWD, "");
  pthread_t thread;
  CHECK(pthread_create(&thread, NULL, check_from_thread, NULL) == 0 && pthread_join(thread, NULL) == 0);

  const struct open_how beneath = {.resolve = RESOLVE_BENEATH};
  CHECK(syscall(SYS_openat2, proc, strcat(by_id, "status"), &beneath, sizeof beneath) >= 0 || errno == ENOSYS);

  const pid_t child = fork();
  if (child == 0) {
    check_that_the_executable_is_busy();
    _exit(0);
  }
  CHECK(status_of(child) == 0);
  spin(1);
}
