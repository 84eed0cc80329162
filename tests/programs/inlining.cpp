// Overloads, templates, a lambda and a function with internal linkage.
#include <algorithm>
#include <cstdio>
#include <vector>

volatile int sink;

namespace {
inline __attribute__((always_inline)) int hidden(int value) { return value * sink; }
}  // namespace

namespace shapes {
struct Box {
  __attribute__((noinline)) int area(int side) const { return hidden(side) + height; }
  __attribute__((noinline)) int area(double side) const { return static_cast<int>(side) + sink + height; }
  int height;
};

template <typename Value>
__attribute__((noinline)) Value twice(Value value) {
  return value + value + sink;
}
}  // namespace shapes

int main(int argc, char** /*argv*/) {
  std::vector<int> values(1000 + argc);
  for (int& value : values) value = shapes::Box{argc}.area(sink = sink * 31 % 97 + 1);
  std::sort(values.begin(), values.end(), [](int left, int right) { return left > right; });
  std::printf("%d %d %ld\n", shapes::Box{argc}.area(argc * 1.5), shapes::twice(values[0]), shapes::twice(long{argc}));
}
