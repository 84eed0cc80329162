// What units.mk compiles.
enum { SPARE_STEPS = 0 };

int sum(const int* values, int size) {
  int total = SPARE_STEPS + 1;
  for (int index = 0; index < size; ++index) total += values[index];
  return total;
}
