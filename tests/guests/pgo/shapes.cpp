// Virtual calls, an exception, a vectorised loop, and names that differ from their symbols.

#include <cstdio>

namespace shapes {

struct Shape {
  [[nodiscard]] virtual int area() const = 0;
};
struct Square : Shape {
  [[nodiscard]] int area() const override { return 4; }
};
struct Circle : Shape {
  [[nodiscard]] int area() const override { return 3; }
};

extern "C" __attribute__((noinline)) int unmangled(int value) {
  if (value % 50 == 0) throw value;
  return value;
}

__attribute__((noinline)) int odd_name(int value) asm("odd name:1");
int odd_name(int value) { return value % 3 == 0 ? unmangled(1) : 2; }

__attribute__((noinline)) void scale(int* values, int size) {
  for (int at = 0; at < size; ++at) {
    values[at] *= 3;  // vectorised
  }
}

}  // namespace shapes

int values[1003];
volatile int size = 1003;

int main() {
  const shapes::Square square;
  const shapes::Circle circle;
  const shapes::Shape* volatile all[] = {&square, &circle};
  int total = 0;
  for (int round = 0; round < 1000; ++round) {
    total += all[round % 10 == 0 ? 1 : 0]->area();  // virtual
    try {
      total += shapes::unmangled(round);
    } catch (int thrown) {
      total += shapes::odd_name(thrown);
    }
  }
  shapes::scale(values, size);
  std::printf("%d\n", total);
}
