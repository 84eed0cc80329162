#include "scratch.h"

#include <errno.h>
#include <limits.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

static char folder[PATH_MAX];
static char path[PATH_MAX + 32];

static void fail(void) {
  perror("cannot make a folder for the database (set TMPDIR, or use --memory)");
  exit(1);
}

// Parallel runs need different names at the same cost. mkdtemp will not do: with seeded randomness they all try
// the same name first, and the losers pay for a second try. No two open pipes have the same inode number.
static void unique_name(char name[static 17]) {
  int ends[2];
  struct stat status;
  if (pipe(ends) != 0 || fstat(ends[0], &status) != 0) fail();
  for (int digit = 0; digit < 16; ++digit) name[digit] = (char)('a' + (((uint64_t)status.st_ino >> (4 * digit)) & 15));
  name[16] = '\0';
}

static void remove_folder(void) {
  static const char* const suffixes[] = {"", "-wal", "-shm", "-journal"};
  for (size_t index = 0; index < sizeof suffixes / sizeof *suffixes; ++index) {
    snprintf(path, sizeof path, "%s/shop.db%s", folder, suffixes[index]);
    unlink(path);
  }
  rmdir(folder);
}

const char* scratch_database_path(void) {
  const char* parent = getenv("TMPDIR");
  while (true) {
    char name[17];
    unique_name(name);
    snprintf(folder, sizeof folder, "%s/sqlite-workload-%s", parent && *parent ? parent : "/tmp", name);
    if (mkdir(folder, 0700) == 0) break;
    if (errno != EEXIST) fail();
  }
  atexit(remove_folder);
  snprintf(path, sizeof path, "%s/shop.db", folder);
  return path;
}
