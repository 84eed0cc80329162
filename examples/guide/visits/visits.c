// Reads a web server's log, and prints how often each page was visited and which requests failed.
// It wastes work in two places, on purpose: docs/guide/first-saving.md finds them.

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { BUCKETS = 4096, LONGEST = 200 };

struct page {
  struct page* next;
  long visits;
  char path[LONGEST];
};

static struct page* buckets[BUCKETS];
static struct page* failures;

static struct page* new_page(const char* path) {
  struct page* page = calloc(1, sizeof *page);
  if (!page) abort();
  snprintf(page->path, sizeof page->path, "%s", path);
  return page;
}

static void to_lower_case(char* path) {
  for (size_t i = 0; i < strlen(path); ++i) {
    path[i] = (char)tolower((unsigned char)path[i]);
  }
}

static void count_visit(const char* path) {
  unsigned hash = 0;
  for (const char* c = path; *c; ++c) hash = hash * 31 + *c;
  struct page** place = &buckets[hash % BUCKETS];
  while (*place && strcmp((*place)->path, path) != 0) place = &(*place)->next;
  if (!*place) *place = new_page(path);
  ++(*place)->visits;
}

static void note_failure(const char* path) {
  struct page** end = &failures;
  while (*end) end = &(*end)->next;
  *end = new_page(path);
}

int main(int argc, char** argv) {
  FILE* log = argc == 2 ? fopen(argv[1], "r") : NULL;
  if (!log) {
    fputs("usage: visits LOG\n", stderr);
    return 2;
  }
  char line[LONGEST];
  while (fgets(line, sizeof line, log)) {
    char* path = strchr(line, '/');
    if (!path) continue;
    path[strcspn(path, "\n")] = '\0';
    to_lower_case(path);
    if (line[0] == '2') {
      count_visit(path);
    } else {
      note_failure(path);
    }
  }
  for (int bucket = 0; bucket < BUCKETS; ++bucket) {
    for (struct page* page = buckets[bucket]; page; page = page->next) printf("%ld %s\n", page->visits, page->path);
  }
  for (struct page* page = failures; page; page = page->next) printf("failed %s\n", page->path);
  return 0;
}
