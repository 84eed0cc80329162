#pragma once

#include <map>

#include "engine/launcher/fragment_counts.h"

namespace whittle::launcher {

/// What all processes have counted in stored code. Flow is linear, so their counters can be added up first, and each
/// piece is solved once however many ran it.
class StoredCounts {
 public:
  /// `counts` are a generation's, once all that flows into the piece has been handed on.
  void add(const Generation::TakenPiece& taken, const FragmentCounts& counts);
  /// Moves all the counts to `sites`.
  void spread_over(SiteCounts& sites);

 private:
  struct Sum {
    Generation::TakenPiece piece;
    FragmentCounts counts;
  };
  std::map<std::tuple<Index, FileAddress, uint32_t>, Sum> sums_;  ///< By object, mapping and the piece's page.
};

}  // namespace whittle::launcher
