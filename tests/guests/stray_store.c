// stray_store OFFSET BYTE: fills a page of the engine's arena, as a wild pointer might.
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

int main(int count, char** arguments) {
  FILE* mappings = fopen("/proc/self/smaps", "r");
  char line[512];
  while (count == 3 && fgets(line, sizeof line, mappings) != NULL) {
    void* start = NULL;
    unsigned long offset = 0;
    if (strstr(line, "memfd:whittle") == NULL || sscanf(line, "%p-%*x %*s %lx", &start, &offset) != 2) continue;
    if (offset != strtoul(arguments[1], NULL, 0)) continue;
    memset(start, atoi(arguments[2]), 4096);
    return 0;
  }
  return 1;
}
