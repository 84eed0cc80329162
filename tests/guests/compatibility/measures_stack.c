// musl finds the end of the first thread's stack by trying `mremap` on one page after another.
#define _GNU_SOURCE
#include <pthread.h>
#include <stdio.h>

int main(void) {
  pthread_attr_t attributes;
  char* lowest = NULL;
  size_t bytes = 0;
  if (pthread_getattr_np(pthread_self(), &attributes) != 0) return 1;
  if (pthread_attr_getstack(&attributes, (void**)&lowest, &bytes) != 0) return 2;
  printf("%zu\n", bytes);
  const char* const variable = (char*)&attributes;
  return variable >= lowest && variable < lowest + bytes ? 0 : 3;
}
