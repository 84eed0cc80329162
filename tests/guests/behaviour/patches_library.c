// patches_library HOW: changes a function of ./library.so that has run, and prints what it then returns.

#include "guest.h"

int main(int count, char** arguments) {
  const int through_memory = strcmp(arguments[count - 1], "memory") == 0;
  const int file = open(through_memory ? "/proc/self/mem" : "library.so", O_RDWR);
  void* library = dlopen("./library.so", RTLD_NOW);
  int (*answer)(void) = dlsym(library, "answer");
  Dl_info where;
  CHECK(answer() == 1 && dladdr(answer, &where) != 0);
  const long constant = (long)answer + 1 - (through_memory ? 0 : (long)where.dli_fbase);
  CHECK(pwrite(file, "\2", 1, constant) == 1);
  printf("%d\n", answer());
  spin(1);
  if (strcmp(arguments[count - 1], "file-then-close") == 0) dlclose(library);
}
