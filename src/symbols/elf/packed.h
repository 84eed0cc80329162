#pragma once

// Symbol tables are flat arrays packed into one block of bytes. A table is always used through a view of such a block,
// whether that was built just now or mapped from the cache, so the cache cannot change a result.

#include <algorithm>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/address.h"
#include "base/bytes.h"

namespace whittle {

/// Stands in for a row number where there is no row.
constexpr uint32_t no_row = UINT32_MAX;

/// The end of a range that nothing has limited yet.
constexpr FileAddress highest_address{UINT64_MAX};

/// Writes each array as its length and then its items, padded to 8 bytes.
template <typename... Arrays>
std::string pack(const Arrays&... arrays) {
  std::string block;
  block.reserve((... + (std::span(arrays).size_bytes() + 16)));
  const auto append = [&](const auto& array) {
    append_fixed(block, uint64_t{array.size()});
    block.append(reinterpret_cast<const char*>(array.data()), std::span(array).size_bytes());
    block.append(-block.size() % 8, '\0');
  };
  (append(arrays), ...);
  return block;
}

/// The reverse of `pack`, without a copy. `block` is aligned to 8 bytes.
template <typename... Items>
void unpack(std::string_view block, std::span<const Items>&... arrays) {
  ByteReader reader(block);
  const auto view = [&]<typename Item>(std::span<const Item>& array) {
    const auto size = reader.fixed<uint64_t>();
    array = {reinterpret_cast<const Item*>(reader.take((size * sizeof(Item) + 7) / 8 * 8).data()), size};
  };
  (view(arrays), ...);
}

/// Strings that end in NUL, each known by its offset. Offset 0 is the empty string.
struct StringPool {
  uint32_t add(std::string_view text) {
    const auto offset = static_cast<uint32_t>(characters.size());
    characters.append(text) += '\0';
    return offset;
  }
  std::string characters{'\0'};
};

/// The addresses from `start` to the next span's belong to `row`.
struct AddressSpan {
  FileAddress start{};
  uint32_t row = no_row;
  uint32_t line = 0;  ///< Used only in a line table, where `row` is the file.
};

/// Unlike spans, ranges may overlap. `flatten` settles that by their ranks.
struct AddressRange {
  FileAddress start{};
  FileAddress end{};
  uint32_t row = no_row;
  uint32_t rank = 0;
};

/// Sorted spans that give each address to the highest-ranked range that holds it; among equals, to the last to start.
std::vector<AddressSpan> flatten(std::vector<AddressRange> ranges);

/// The span that holds `address`. Lowers `limit` to where that span ends.
inline AddressSpan span_at(std::span<const AddressSpan> spans, FileAddress address, FileAddress& limit) {
  const auto next = std::ranges::upper_bound(spans, address, {}, &AddressSpan::start);
  if (next != spans.end()) limit = std::min(limit, next->start);
  return next == spans.begin() ? AddressSpan() : next[-1];
}

/// As `span_at`, and faster where each address lies a little above the one before. `next` carries the position from
/// call to call, and may start with any value.
inline AddressSpan span_from(std::span<const AddressSpan> spans, FileAddress address, FileAddress& limit,
                             size_t& next) {
  if (next > spans.size() || (next != 0 && spans[next - 1].start > address)) next = 0;
  constexpr size_t longest_walk = 16;
  const size_t walk_end = std::min(next + longest_walk, spans.size());
  while (next != walk_end && spans[next].start <= address) ++next;
  if (next == walk_end) {
    const std::span<const AddressSpan> left = spans.subspan(next);
    next += std::ranges::upper_bound(left, address, {}, &AddressSpan::start) - left.begin();
  }
  if (next != spans.size()) limit = std::min(limit, spans[next].start);
  return next == 0 ? AddressSpan() : spans[next - 1];
}

inline AddressSpan span_at(std::span<const AddressSpan> spans, FileAddress address) {
  FileAddress limit = highest_address;
  return span_at(spans, address, limit);
}

}  // namespace whittle
