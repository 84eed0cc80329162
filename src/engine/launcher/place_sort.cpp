#include "engine/launcher/place_sort.h"

#include <array>
#include <bit>
#include <numeric>

namespace whittle::launcher {
namespace {

/// Sorts by one digit after another, from the lowest, and passes over bits that are the same in every key.
void sort_by(std::vector<Place>& places, std::vector<Place>& spare, auto key_of) {
  constexpr uint64_t digit_values = 1 << 11;
  uint64_t varying_bits = 0;
  for (const Place& place : places) varying_bits |= key_of(place) ^ key_of(places.front());
  while (varying_bits != 0) {
    const int shift = std::countr_zero(varying_bits);
    const auto digit_of = [&](const Place& place) { return (key_of(place) >> shift) % digit_values; };
    std::array<uint32_t, digit_values> next{};
    for (const Place& place : places) ++next[digit_of(place)];
    std::exclusive_scan(next.begin(), next.end(), next.begin(), uint32_t{0});
    for (const Place& place : places) spare[next[digit_of(place)]++] = place;
    places.swap(spare);
    varying_bits &= ~((digit_values - 1) << shift);
  }
}

}  // namespace

void sort_places(std::vector<Place>& places) {
  std::vector<Place> spare(places.size());
  sort_by(places, spare, [](const Place& place) { return place.address; });
  sort_by(places, spare, [](const Place& place) { return uint64_t{place.object}; });
}

}  // namespace whittle::launcher
