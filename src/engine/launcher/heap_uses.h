#pragma once

#include <map>

#include "engine/protocol/arena.h"
#include "profile/profile.h"

namespace whittle::launcher {

/// What `--heap` has counted in all address spaces. Until the end, paths hold the numbers of `Places`.
class HeapUses {
 public:
  void add_space(uint32_t space, Count peak, const std::vector<HeapUse>& uses);
  /// `sites` has the site of each place.
  [[nodiscard]] Heap merged(std::span<const Index> sites) const;

 private:
  using Key = std::pair<HeapAction, std::vector<Index>>;

  std::map<Key, HeapCounts> counts_;  ///< Without those at the peak.
  Count peak_ = 0;
  uint32_t peak_space_ = protocol::no_number;
  std::vector<HeapUse> at_peak_;
};

}  // namespace whittle::launcher
