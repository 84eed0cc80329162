// Pages for tests and benchmarks: made from a seed, or read from a file of real ones.
#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "page.h"

namespace pagepack::harness {

// SplitMix64. Unlike the distributions of <random>, it gives the same pages with every standard library.
class Random {
 public:
  explicit Random(uint64_t seed) : state_(seed) {}

  uint64_t next() {
    uint64_t bits = state_ += 0x9e3779b97f4a7c15;
    bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9;
    bits = (bits ^ bits >> 27) * 0x94d049bb133111eb;
    return bits ^ bits >> 31;
  }
  int between(int low, int high) { return low + static_cast<int>(next() % (high - low + 1)); }
  bool one_in(int chances) { return between(1, chances) == 1; }

  template <typename T>
  void shuffle(std::vector<T>& values) {
    for (int i = static_cast<int>(values.size()) - 1; i > 0; --i) std::swap(values[i], values[between(0, i)]);
  }

 private:
  uint64_t state_;
};

enum class Kind { heap, index, brin };
std::string kind_name(Kind kind);

// How the tuples lie. All but `packed` have gaps to close.
enum class Layout { in_order, nearly_in_order, shuffled, packed };
constexpr std::string_view layout_names[] = {"in-order", "nearly-in-order", "shuffled", "packed"};

// A sound page of any shape. Tuples, padding and the hole are all noise, so that any misplaced byte shows.
Page random_page(Random& random, Kind kind, bool padded_lengths = false);

// A full heap page of `items` equal tuples, a twentieth of which have just been pruned (none if it is `packed`).
Page uniform_heap_page(Random& random, int items, Layout layout);

// Up to `count` ascending numbers of items that have tuples.
std::vector<uint16_t> pick_victims(Random& random, const Page& page, int count);

// Damages the header or the line pointers, mostly by a little. The page may happen to stay sound.
void mutate(Random& random, Page& page);

// Throws if the file is missing, empty or not whole pages.
std::vector<Page> read_pages(const std::filesystem::path& file);

}  // namespace pagepack::harness
