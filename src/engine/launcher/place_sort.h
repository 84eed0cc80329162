#pragma once

#include <cstdint>
#include <vector>

namespace whittle::launcher {

/// Where one of the caller's items lies.
struct Place {
  uint64_t address;
  uint32_t object;
  uint32_t item;
};

/// By object and then by address, keeping equal ones in their order. It is a radix sort, since comparing takes several
/// times as long for the tens of thousands of blocks that even a short run has.
void sort_places(std::vector<Place>& places);

}  // namespace whittle::launcher
