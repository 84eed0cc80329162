#include "output/sparkline.h"

#include <algorithm>
#include <array>

namespace whittle {

std::string sparkline(std::span<const uint64_t> counts) {
  constexpr std::array bars = {" ", "▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"};
  uint64_t tallest = 1;
  for (const uint64_t count : counts) tallest = std::max(tallest, count);
  std::string line;
  for (const uint64_t count : counts) line += bars[(count * (bars.size() - 1) + tallest - 1) / tallest];
  return line;
}

}  // namespace whittle
