#include "engine/launcher/place_sort.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <random>

namespace whittle::launcher {
namespace {

TEST(PlaceSort, AgreesWithAStableSortWhicheverBitsVary) {
  std::mt19937_64 random(1);
  for (int round = 0; round < 300; ++round) {
    uint64_t varying = random();
    for (int thinning = round % 6; thinning > 0; --thinning) varying &= random();
    const uint64_t base = random();
    std::vector<Place> places;
    places.reserve(round);
    for (uint32_t item = 0; item < static_cast<uint32_t>(round); ++item) {
      places.push_back({base ^ (random() & varying), static_cast<uint32_t>(random() & (varying >> 20)), item});
    }
    std::vector<Place> expected = places;
    std::ranges::stable_sort(expected, {}, [](const Place& place) { return std::pair(place.object, place.address); });
    sort_places(places);
    ASSERT_TRUE(std::ranges::equal(places, expected, {}, &Place::item, &Place::item)) << "round " << round;
  }
}

}  // namespace
}  // namespace whittle::launcher
