// A JIT that puts functions at overlapping addresses, names each in its perf map, and forks. For each function it
// prints its name and the instructions that one call of it ran. Usage: naming_jit SEED

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/uio.h>
#include <sys/wait.h>
#include <unistd.h>

static unsigned char* room;
static int map;

static void open_map(void) {
  char path[64];
  snprintf(path, sizeof path, "/tmp/perf-%d.map", getpid());
  map = open(path, O_WRONLY | O_CREAT | O_TRUNC, 0600);
  if (map < 0) exit(1);
}

// A line may come whole, in two writes, or in the two parts of one.
static void write_line(char* line) {
  const size_t size = strlen(line);
  const size_t cut = rand() % size;
  const struct iovec parts[] = {{line, cut}, {line + cut, size - cut}};
  const ssize_t written = rand() % 2 ? writev(map, parts, 2) : write(map, line, cut);
  if (written < 0 || write(map, line + written, size - written) < 0) exit(1);
}

static void make_and_run(const char* family, int number) {
  static const unsigned char loop[] = {0xff, 0xcf, 0x75, 0xfc, 0xc3};  // again: dec edi; jnz again; ret
  unsigned char* const start = room + ((rand() % 6) * 4);
  const int nops = 1 + ((rand() % 2) * 4);
  const int rounds = 1 + (rand() % 1000);
  memset(start, 0x90, nops);
  memcpy(start + nops, loop, sizeof loop);

  char line[128];
  snprintf(line, sizeof line, "%lx %zx py::%s%d:<jit>\n", (unsigned long)start, nops + sizeof loop, family, number);
  write_line(line);
  ((void (*)(int))start)(rounds);
  dprintf(STDOUT_FILENO, "py::%s%d %d\n", family, number, nops + (2 * rounds) + 1);
}

int main(int argc, char** argv) {
  if (argc != 2) return 2;
  srand(atoi(argv[1]));
  room = mmap(NULL, 4096, PROT_READ | PROT_WRITE | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  open_map();
  for (int number = 0; number < 100; ++number) make_and_run("early", number);
  const int is_child = fork() == 0;
  if (is_child) open_map();
  for (int number = 0; number < 100; ++number) make_and_run(is_child ? "child" : "parent", number);
  if (!is_child) wait(NULL);
  return 0;
}
