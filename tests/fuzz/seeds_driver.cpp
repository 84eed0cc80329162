// Runs a target as an ordinary test. If the parser came to refuse the seeds, fuzzing would find nothing, unnoticed.

#include <fmt/core.h>

#include "fuzz/target.h"

int main() {
  using namespace whittle::fuzz;
  const std::vector<std::string> inputs = seeds();
  require(!inputs.empty(), "a target has seeds");
  for (size_t seed = 0; seed < inputs.size(); ++seed) {
    require(try_input(inputs[seed]), fmt::format("the parser accepts seed {}", seed));
  }
  fmt::print("{} seeds are accepted\n", inputs.size());
}
