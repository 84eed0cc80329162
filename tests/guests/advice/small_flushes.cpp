#include <iostream>

int main() {
  std::ios::sync_with_stdio(false);
  for (int index = 0; index < 10000; ++index) {
#ifdef MENDED
    std::cout << "a line" << '\n';
#else
    // NOLINTNEXTLINE(performance-avoid-endl)
    std::cout << "a line" << std::endl;  // small-writes
#endif
  }
}
