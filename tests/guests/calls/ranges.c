// Calls that act on ranges of memory.
#define _GNU_SOURCE
#include <linux/mempolicy.h>
#include <linux/userfaultfd.h>
#include <stdint.h>
#include <sys/uio.h>

#include "cases.h"

/// A page that the program has not mapped. Under the engine it is one of the engine's, which only smaps shows.
static char* foreign_page(const char* permissions) {
  FILE* const all = fopen("/proc/self/smaps", "r");
  char line[300];
  while (fgets(line, sizeof line, all) != NULL) {
    char* begin = NULL;
    char shown[8] = "";
    if (sscanf(line, "%p-%*x %4s", (void**)&begin, shown) != 2 || strcmp(shown, permissions) != 0) continue;
    if (msync(begin, page, MS_ASYNC) != 0) return begin;
  }
  return (char*)0x200000000000;
}

static void binding_to_nodes(void) {
  const unsigned long first_node = 1;
  char* const own = mmap(NULL, page, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  NEED(syscall(SYS_mbind, own, page, MPOL_PREFERRED, &first_node, 2, 0) == 0);
  FAILS(syscall(SYS_mbind, foreign_page("rw-p"), page, MPOL_PREFERRED, &first_node, 2, 0), EFAULT);
}

static void rearranging_pages(void) {
  unsigned char* const code =
      mmap(NULL, 2L * page, PROT_READ | PROT_WRITE | PROT_EXEC, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  memcpy(code, "\xb8\1\0\0\0\xc3", 6);
  memcpy(code + page, "\xb8\2\0\0\0\xc3", 6);
  CHECK(((int (*)(void))code)() == 1);
  NEED(remap_file_pages(code, page, 0, 1, 0) == 0);
  CHECK(((int (*)(void))code)() == 2);
  FAILS(remap_file_pages(foreign_page("rw-s"), page, 0, 1, 0), EINVAL);
}

int answer(void);
__asm__(".text\n.balign 4096\nanswer: mov $1, %eax\n ret\n.balign 4096");

static long discard(const struct iovec* ranges, size_t count) {
  return syscall(SYS_process_madvise, open_own_process(), ranges, count, MADV_DONTNEED, 0);
}

static void discarding_patched_code(void) {
  unsigned char* const code = (unsigned char*)answer;
  CHECK(mprotect(code, page, PROT_READ | PROT_WRITE) == 0);
  code[1] = 2;
  CHECK(mprotect(code, page, PROT_READ | PROT_EXEC) == 0 && answer() == 2);
  NEED(discard(&(struct iovec){code, page}, 1) == page);
  CHECK(answer() == 1);
}

static void discarding_foreign_memory(void) {
  char* const own = mmap(NULL, page, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  const struct iovec ranges[] = {{own, page}, {foreign_page("rw-s"), page}};
  NEED(discard(ranges, 1) == page);
  CHECK(discard(ranges, 2) == page);
  FAILS(discard(ranges + 1, 1), ENOMEM);
}

static void writing_code_through_the_kernel(void) {
  unsigned char* const code = (unsigned char*)answer;
  const struct iovec from = {"\2", 1};
  const struct iovec to = {code + 1, 1};
  CHECK(answer() == 1 && process_vm_writev(getpid(), &from, 1, &to, 1, 0) == -1);
  CHECK(mprotect(code, page, PROT_READ | PROT_WRITE | PROT_EXEC) == 0 && answer() == 1);
  NEED(process_vm_writev(getpid(), &from, 1, &to, 1, 0) == 1);
  CHECK(answer() == 2);
}

static int faults;

static void* supply_a_page(void* nothing) {
  static _Alignas(page) char content[page] = {42};
  struct uffd_msg fault;
  CHECK(read(faults, &fault, sizeof fault) == sizeof fault);
  struct uffdio_copy copy = {.dst = fault.arg.pagefault.address, .src = (uintptr_t)content, .len = page};
  CHECK(ioctl(faults, UFFDIO_COPY, &copy) == 0);
  return nothing;
}

static int register_page(const char* address) {
  return ioctl(faults, UFFDIO_REGISTER,
               &(struct uffdio_register){{(uintptr_t)address, page}, UFFDIO_REGISTER_MODE_MISSING});
}

static void supplying_data_on_demand(void) {
  faults = (int)syscall(SYS_userfaultfd, UFFD_USER_MODE_ONLY);
  NEED(ioctl(faults, UFFDIO_API, &(struct uffdio_api){.api = UFFD_API}) == 0);
  const char* const data = mmap(NULL, page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  pthread_t supplier;
  CHECK(register_page(data) == 0 && pthread_create(&supplier, NULL, supply_a_page, NULL) == 0);
  CHECK(*data == 42 && pthread_join(supplier, NULL) == 0);
  FAILS(register_page(foreign_page("rwxp")), EINVAL);
}

MAIN(CASE(binding_to_nodes), CASE(rearranging_pages), CASE(discarding_patched_code), CASE(discarding_foreign_memory),
     CASE(writing_code_through_the_kernel), CASE(supplying_data_on_demand))
