// Allocates heavily: builds and drops an index of short strings, as a parser would.
#include <cstdio>
#include <map>
#include <string>
#include <vector>

int main() {
  size_t words = 0;
  for (unsigned round = 0; round < 50; ++round) {
    std::map<std::string, std::vector<std::string>> index;
    for (unsigned word = 0; word < 10'000; ++word) {
      const std::string key = "a key too long to be stored inline " + std::to_string((word * 7919 + round) % 1009);
      index[key].push_back(key + " and its value");
    }
    words += index.size();
  }
  std::printf("%zu\n", words);
}
