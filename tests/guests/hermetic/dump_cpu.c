// Prints all that CPUID, XGETBV and the auxiliary vector say, but for what depends on the user or on this file's
// layout.

#include <cpuid.h>
#include <elf.h>
#include <stdio.h>
#include <string.h>

// A subleaf is shown where it differs from the one before, and a leaf where it says anything.
static void dump_leaves(unsigned first) {
  for (unsigned leaf = first; leaf < first + 0x30; ++leaf) {
    unsigned before[4] = {0};
    for (unsigned subleaf = 0; subleaf < (leaf == 0xb ? 3 : 20); ++subleaf) {
      unsigned words[4];
      __cpuid_count(leaf, subleaf, words[0], words[1], words[2], words[3]);
      if (memcmp(words, before, sizeof words) != 0)
        printf("cpuid %08x.%u %08x %08x %08x %08x\n", leaf, subleaf, words[0], words[1], words[2], words[3]);
      memcpy(before, words, sizeof words);
    }
  }
}

static void dump_entry(const Elf64_auxv_t* entry) {
  const unsigned long type = entry->a_type;
  const int varies = (type >= AT_UID && type <= AT_EGID) || type == AT_PHNUM || type == AT_ENTRY;
  printf(varies ? "auxv %lu\n" : "auxv %lu %lx\n", type, entry->a_un.a_val);
  const unsigned long* place = (const unsigned long*)entry->a_un.a_val;
  if (type == AT_RANDOM) printf("random %016lx %016lx\n", place[0], place[1]);
  if (type == AT_PLATFORM) printf("platform %s\n", (const char*)place);
}

int main(int count, char** arguments) {
  dump_leaves(0);
  dump_leaves(0x40000000);
  dump_leaves(0x80000000);
  unsigned words[4];
  __cpuid(1, words[0], words[1], words[2], words[3]);
  if ((words[2] & bit_OSXSAVE) != 0) {
    __asm__("xgetbv" : "=a"(words[0]), "=d"(words[1]) : "c"(0));
    printf("xgetbv %08x %08x\n", words[0], words[1]);
  }
  printf("stack %p\n", (void*)arguments);
  char** end = arguments + count + 1;
  while (*end != NULL) ++end;
  for (const Elf64_auxv_t* entry = (const Elf64_auxv_t*)(end + 1); entry->a_type != AT_NULL; ++entry) dump_entry(entry);
  return 0;
}
