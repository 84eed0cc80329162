// moves_its_code HOW: runs `work`, puts a copy of its pages in their place, and runs it again.
// HOW is "not", by "remapping" a finished copy, by "filling" new memory, by a "shared" file, or "in another place".
#define _GNU_SOURCE
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum { bytes = 2 * 4096 };
void work(long rounds);
__asm__(
    ".pushsection .text.moved, \"ax\"\n.balign 4096\n.type work, @function\n"
    "work: dec %rdi\n jnz work\n ret\n.size work, . - work\n.skip 5000, 0xcc\n.balign 4096, 0xcc\n.popsection");

int main(int count, char** words) {
  void* const code = (void*)work;
  const char how = count == 2 ? words[1][0] : 'n';
  const int writable = PROT_READ | PROT_WRITE;
  const int runnable = PROT_READ | PROT_EXEC;
  work(100);
  void* const copy = memcpy(mmap(NULL, bytes, writable, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0), code, bytes);
  if (how == 'r') {
    mprotect(copy, bytes, runnable);
    mremap(copy, bytes, bytes, MREMAP_MAYMOVE | MREMAP_FIXED, code);
  } else if (how == 'f') {
    munmap(code, bytes);
    memcpy(mmap(code, bytes, writable, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0), copy, bytes);
    mprotect(code, bytes, runnable);
  } else if (how == 's') {
    const int file = memfd_create("code", 0);
    if (write(file, copy, bytes) != bytes) return 1;
    if (mmap(code, bytes, runnable, MAP_SHARED | MAP_FIXED, file, 0) != code) return 1;
  } else if (how == 'i') {
    mremap(code, bytes, bytes, MREMAP_MAYMOVE | MREMAP_FIXED, copy);
    ((void (*)(long))copy)(1000);
    return 0;
  }
  work(1000);
  return 0;
}
