#pragma once

#include <vector>

#include "analysis/diff/diff.h"
#include "symbols/sizes/sizes.h"

namespace whittle {

struct SizeChange {
  std::string name;
  std::string file;
  Change size;
  Change instances;
  std::string folded_into;  ///< For a row on one side only: the row that has its code on the other.
};

/// The rows that changed, largest change first. Clones count for their function, and files pair up across checkouts.
std::vector<SizeChange> diff_sizes(const SizeReport& before, const SizeReport& after);

}  // namespace whittle
