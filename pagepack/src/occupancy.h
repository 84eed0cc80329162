// Which 8-byte cells of a page hold tuples, a bit for each, and whether any tuples overlap.
//
// A tuple of any size costs two bits, flipped where it starts and where it ends. A running exclusive-or then leaves the
// cells that an odd number of tuples cover. Only if no tuples overlap are those as many as the tuples' sizes add up to.
//
// The functions are static for the reason given in page.h.
#pragma once

#include "page.h"

namespace pagepack {

constexpr int cells_per_word = 64;
constexpr int occupancy_words = page_size / alignment / cells_per_word;

struct Occupancy {
  uint64_t words[occupancy_words + 1];  // The last is for tuples that end with the page.
};

// The range must be aligned and within the page.
static inline void mark_edges(Occupancy& map, size_t start, size_t end) {
  map.words[start / alignment / cells_per_word] ^= uint64_t{1} << start / alignment % cells_per_word;
  map.words[end / alignment / cells_per_word] ^= uint64_t{1} << end / alignment % cells_per_word;
}

// Turns the edges into cells, and returns the bytes in them.
static inline int fill_between_edges(Occupancy& map) {
  int cells = 0;
  uint64_t carry = 0;
  for (int i = 0; i < occupancy_words; ++i) {
    uint64_t word = map.words[i];
#pragma GCC unroll 6
    for (int distance = 1; distance < cells_per_word; distance *= 2) word ^= word << distance;
    map.words[i] = word ^= carry;
    carry = -(word >> (cells_per_word - 1));
    cells += __builtin_popcountll(word);
  }
  return cells * alignment;
}

}  // namespace pagepack
