// Exceptions through destructors, the C library and a thread, and one that nothing catches.

#include <array>
#include <cstdlib>
#include <future>
#include <iostream>
#include <stdexcept>

namespace {

int destroyed = 0;

struct Counted {
  ~Counted() { ++destroyed; }
};

[[gnu::noinline]] void descend(int depth) {
  const Counted counted;
  if (depth == 0) throw std::runtime_error("from the bottom");
  descend(depth - 1);
}

void attempt(void (*action)()) {
  try {
    action();
  } catch (const std::exception& error) {
    std::cout << error.what() << ' ' << destroyed << '\n' << std::flush;
  }
}

}  // namespace

int main() {
  for (int turn = 0; turn < 100; ++turn) attempt([] { descend(20); });
  attempt([] { std::async(std::launch::async, descend, 3).get(); });
  attempt([] {
    std::array numbers = {2, 1};
    std::qsort(numbers.data(), 2, sizeof(int),
               [](const void*, const void*) -> int { throw std::range_error("qsort"); });
  });
  descend(1);
}
