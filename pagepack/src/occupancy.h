// Which 8-byte cells of a page hold tuples, a bit for each. Its functions are static for the reason given in page.h.
#pragma once

#include "page.h"

namespace pagepack {

constexpr int cells_per_word = 64;
constexpr int occupancy_words = page_size / alignment / cells_per_word;

struct Occupancy {
  uint64_t words[occupancy_words + 1];  // The spare one spares `occupy` a test.
  uint64_t clashes;                     // Not 0 if any cell was occupied twice.
};

// The range must be aligned and within the page.
static inline void occupy(Occupancy& map, unsigned offset, unsigned size) {
  const auto mark = [&map](unsigned word, uint64_t cells) {
    map.clashes |= map.words[word] & cells;
    map.words[word] |= cells;
  };
  const unsigned first = offset / alignment;
  unsigned word = first / cells_per_word;
  uint64_t from_first = ~uint64_t{0} << first % cells_per_word;
  const unsigned end = first + size / alignment;
  for (; word < end / cells_per_word; from_first = ~uint64_t{0}) mark(word++, from_first);
  mark(word, from_first & ~(~uint64_t{0} << end % cells_per_word));
}

}  // namespace pagepack
