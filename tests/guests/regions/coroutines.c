// coroutines STACKS ORDER: each digit of ORDER resumes that coroutine, which yields once from within `handle`.
// STACKS says where their stacks lie: "guarded" mappings, the "heap", or the first thread's own "stack".
// An order that ends with "t" has its last step taken by another thread.
#include <pthread.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <ucontext.h>

#include "spin.h"

enum { stack_bytes = 1 << 16, coroutine_count = 3 };
static ucontext_t scheduler, coroutines[coroutine_count];

APART void handle(int number) {
  spin(1);
  swapcontext(&coroutines[number], &scheduler);
  spin(1000);
}

static void run(int number) {
  handle(number);
  spin(0x10);
}

static void* resume(void* digit) {
  swapcontext(&scheduler, &coroutines[*(char*)digit - '0']);
  return NULL;
}

int main(int count, char** words) {
  char on_own_stack[coroutine_count][stack_bytes];
  for (int number = 0; count == 3 && number < coroutine_count; ++number) {
    char* stack = words[1][0] == 'h' ? malloc(stack_bytes) : on_own_stack[number];
    if (words[1][0] == 'g') {
      stack = mmap(NULL, stack_bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
      mprotect(stack, 4096, PROT_NONE);
    }
    getcontext(&coroutines[number]);
    coroutines[number].uc_stack = (stack_t){.ss_sp = stack, .ss_size = stack_bytes};
    coroutines[number].uc_link = &scheduler;
    makecontext(&coroutines[number], (void (*)(void))run, 1, number);
  }
  char* digit = words[2];
  for (; *digit != '\0' && digit[1] != 't'; ++digit) resume(digit);
  pthread_t thread;
  return *digit != '\0' && (pthread_create(&thread, NULL, resume, digit) != 0 || pthread_join(thread, NULL) != 0);
}
