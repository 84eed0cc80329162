// Code that is rewritten in each way, once by the very block that runs.

#include "guest.h"

enum { page = 4096, all = PROT_READ | PROT_WRITE | PROT_EXEC };

static void put(unsigned char* code, int answer) {
  code[0] = 0xb8;  // mov eax, answer; ret
  memcpy(code + 1, &answer, 4);
  code[5] = 0xc3;
}

static int run(void* code) { return ((int (*)(void))code)(); }

int own_text(void);
__asm__(".text\n.type own_text, @function\nown_text: mov $1, %eax\n ret\n.size own_text, . - own_text");

int main(void) {
  unsigned char* both = mmap(NULL, page, all, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  unsigned char* flipped = mmap(NULL, page, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  const int file = memfd_create("code", 0);
  CHECK(ftruncate(file, page) == 0);
  unsigned char* written = mmap(NULL, page, PROT_WRITE, MAP_SHARED, file, 0);
  unsigned char* executed = mmap(NULL, page, PROT_READ | PROT_EXEC, MAP_SHARED, file, 0);
  void* text_page = (void*)((long)own_text & -page);
  for (int round = 0; round < 10; ++round) {
    put(both, round);
    put(written, round);
    mprotect(flipped, page, PROT_WRITE);
    put(flipped, round);
    mprotect(flipped, page, PROT_EXEC);
    mprotect(text_page, 2L * page, all);
    put((unsigned char*)own_text, round);
    mprotect(text_page, 2L * page, PROT_READ | PROT_EXEC);
    CHECK(run(both) == round && run(executed) == round && run(flipped) == round && own_text() == round);

    void* library = dlopen("libm.so.6", RTLD_NOW);
    CHECK(((double (*)(double))dlsym(library, "cbrt"))(27) > 2.9 && dlclose(library) == 0);
  }

  const unsigned char adds_to_the_next[] = {0xfe, 0x05, 1, 0, 0, 0};  // inc byte [rip + 1]
  memcpy(both, adds_to_the_next, 6);
  put(both + 6, 0);
  for (int round = 1; round <= 10; ++round) CHECK(run(both) == round);
  spin(1);
}
