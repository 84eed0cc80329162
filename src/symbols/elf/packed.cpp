#include "symbols/elf/packed.h"

#include <queue>

namespace whittle {

std::vector<AddressSpan> flatten(std::vector<AddressRange> ranges) {
  std::ranges::stable_sort(ranges, {}, &AddressRange::start);
  // The sweep stops wherever the winner can change: at the next start, or at the end of the present winner. `open` has
  // the rank and position of each range that has started. One that has ended is removed only when it comes to the top.
  std::priority_queue<std::pair<uint32_t, size_t>> open;
  std::vector<AddressSpan> spans;
  for (size_t next = 0; next < ranges.size() || !open.empty();) {
    FileAddress address = next < ranges.size() ? ranges[next].start : highest_address;
    if (!open.empty()) address = std::min(address, ranges[open.top().second].end);
    for (; next < ranges.size() && ranges[next].start == address; ++next) open.emplace(ranges[next].rank, next);
    while (!open.empty() && ranges[open.top().second].end <= address) open.pop();
    const uint32_t row = open.empty() ? no_row : ranges[open.top().second].row;
    if (spans.empty() || spans.back().row != row) spans.push_back({address, row});
  }
  return spans;
}

}  // namespace whittle
