// Does one thing that leaves the engine with ever more to remember: growth holes|reloads|rewrites|moves|regions TIMES
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#include "whittle.h"

enum { page = 4096 };

static char* map(size_t bytes, int protection) {
  return mmap(NULL, bytes, protection, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
}

/// Each later mapping is too large for any of the holes.
static void leave_holes(int times) {
  char* const pages = map((size_t)times * 2 * page, PROT_READ);
  for (size_t hole = 0; hole < (size_t)times; ++hole) munmap(pages + (hole * 2 * page), page);
  for (int each = 0; each < times; ++each) map((size_t)2 * page, PROT_READ);
}

static void reload_sqlite(int times) {
  for (int each = 0; each < times; ++each) {
    void* const library = dlopen("libsqlite3.so.0", RTLD_NOW);
    if (library == NULL) abort();
    int (*const open)(const char*, void**) = dlsym(library, "sqlite3_open");
    int (*const execute)(void*, const char*, void*, void*, void*) = dlsym(library, "sqlite3_exec");
    int (*const close)(void*) = dlsym(library, "sqlite3_close");
    void* database = NULL;
    if (open(":memory:", &database) != 0 || execute(database, "CREATE TABLE t AS SELECT 1", NULL, NULL, NULL) != 0)
      abort();
    close(database);
    dlclose(library);
  }
}

static void rewrite_function(int times) {
  static const unsigned char return_constant[] = {0xb8, 0, 0, 0, 0, 0xc3};
  char* const code = memcpy(map(page, PROT_READ | PROT_WRITE | PROT_EXEC), return_constant, sizeof return_constant);
  for (int each = 0; each < times; ++each) {
    memcpy(code + 1, &each, sizeof each);
    if (((int (*)(void))code)() != each) abort();
  }
}

/// As a JIT compiler that reuses its buffer: each function lies across several earlier ones.
static void move_function(int times) {
  enum { buffer_bytes = 16 * page, add_to_eax = 0x05, ret = 0xc3 };
  static const unsigned char clear_eax[] = {0x31, 0xc0};
  char* const buffer = map(buffer_bytes + page, PROT_READ | PROT_WRITE | PROT_EXEC);
  for (int each = 0; each < times; ++each) {
    char* const code = memcpy(buffer + ((size_t)each * 331 % buffer_bytes), clear_eax, sizeof clear_eax);
    char* next = code + sizeof clear_eax;
    const int additions = 10 + (each % 7);
    for (int left = additions; left > 0; --left, next += 1 + sizeof each) {
      *next = add_to_eax;
      memcpy(next + 1, &each, sizeof each);
    }
    *next = (char)ret;
    if (((int (*)(void))code)() != each * additions) abort();
  }
}

static void name_regions(int times) {
  for (int each = 0; each < times; ++each) {
    char name[32];
    snprintf(name, sizeof name, "region %d", each);
    WHITTLE_REGION_BEGIN(name);
    WHITTLE_REGION_END();
  }
}

int main(int count, char** words) {
  const struct {
    const char* name;
    void (*run)(int times);
  } kinds[] = {{"holes", leave_holes},
               {"reloads", reload_sqlite},
               {"rewrites", rewrite_function},
               {"moves", move_function},
               {"regions", name_regions}};
  for (size_t kind = 0; count == 3 && kind < sizeof kinds / sizeof *kinds; ++kind) {
    if (strcmp(words[1], kinds[kind].name) != 0) continue;
    kinds[kind].run((int)strtol(words[2], NULL, 10));
    return 0;
  }
  return 2;
}
