// Does the wrong that its argument names, after a thread has done none.

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static char* volatile block;

static void* allocate(void* unused) {
  block = malloc(8);
  return unused;
}

int main(int count, char** arguments) {
  pthread_t thread;
  pthread_create(&thread, NULL, allocate, NULL);
  pthread_join(thread, NULL);
  if (strcmp(arguments[1], "overflow") == 0) block[6 + count] = 1;
  if (strcmp(arguments[1], "leak") != 0) free(block);
  block = NULL;
  puts("done");
  return 0;
}
