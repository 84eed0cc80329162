// Four OpenMP threads take rows of uneven length as they become free. PLANTED is put into the loop over rows.
#include <stdio.h>

#ifndef PLANTED
#define PLANTED ""
#endif

enum { rounds = 50, rows = 1000 };

int main(void) {
  unsigned long total = 0;
  for (int round = 0; round < rounds; ++round) {
#pragma omp parallel for num_threads(4) schedule(dynamic, 8) reduction(+ : total)
    for (int row = 0; row < rows; ++row) {
      __asm__ volatile(PLANTED);
      unsigned long hash = round;
      for (int column = 0; column < row; ++column) hash = (hash * 31) + column;
      total += hash;
    }
  }
  printf("%lu\n", total);
}
